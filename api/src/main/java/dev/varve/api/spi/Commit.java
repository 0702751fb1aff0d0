package dev.varve.api.spi;

import java.util.Map;

/**
 * One commit of a Delta table.
 *
 * @param note the user metadata that its writer gave, or empty text
 * @param changesRows false where it only moves rows between files, as compaction does
 * @param added the id of each file, with its partition as the log spells it
 */
public record Commit(
        String operation, String note, boolean changesRows, Map<String, String> added, Map<String, String> removed) {}
