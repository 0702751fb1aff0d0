package dev.varve.runtime.ingest;

import dev.varve.connectors.copy.Digest;
import dev.varve.planner.migration.Ledger;
import java.util.Map;

/**
 * A migrated or loaded table's state file.
 *
 * @param renames those that the ledger's schemas were last read with
 * @param unproven the rows of a loaded table that no receipt of the ledger stands for by itself
 */
record IngestState(Ledger ledger, Map<String, String> renames, Digest unproven) {}
