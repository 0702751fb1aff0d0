package dev.varve.planner.migration;

import dev.varve.api.spi.Named;
import java.util.List;
import java.util.Optional;

/** Finds out, with Spark, what {@link IngestPlanner} asks about a table and its shards. It writes nothing. */
public interface IngestObserver extends ErasureObserver {
    /**
     * How the table's columns must change.
     *
     * @param retyped the columns that get another type
     * @param gained the fields that are new
     * @param lacksLayoutColumn whether its layout depends on a column that it has yet to get
     * @param lost the fields that are dropped, and of which it may hold the only values
     */
    record SchemaChange(List<String> retyped, List<String> gained, boolean lacksLayoutColumn, List<String> lost) {}

    /** What someone else did to the table's rows since its checkpoint, if anything. */
    Optional<String> foreignWrites();

    /** The shard keys that the table has rows of. */
    List<ShardKey> heldKeys();

    /** Those whose rows are not the ones that were proven, expiry aside. It reads the whole table. */
    List<ShardKey> alteredKeys();

    /** Learns what is in these shards, and makes one schema of theirs and the ledger's. */
    SchemaChange reconcile(IngestStatus status, List<ListedShard> opened);

    /** The {@link Ledger#proof} that each of these shards would have. They have been reconciled. */
    List<String> proofs(List<ListedShard> shards);

    /** For each of these receipts that has one, the id of a file of the table with just its rows. */
    List<String> filesHolding(List<Ledger.Receipt> receipts);

    /** The tables that the job's results were computed from and that it no longer names, each with its shards that this step's patterns name. */
    List<Named<List<ListedShard>>> predecessors();
}
