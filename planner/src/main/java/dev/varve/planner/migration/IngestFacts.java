package dev.varve.planner.migration;

import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.state.Checkpoint;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What is known of a migration or a load from listings and its ledger alone. The step's definition is a fingerprint of the
 * options that shards are read with.
 *
 * @param ledger none if the table has none, or it is lost
 * @param altered the shard keys whose rows someone else is known to have changed
 * @param otherKeyColumns the columns that would now say where each row came from, if the table has others for that
 * @param replacesPartition whether the files replace the one partition that the target names
 * @param fromElsewhere the shard keys whose rows came from a shard that none of the step's patterns names
 * @param misnamed by shard key, a name that spells it and only just misses a pattern
 * @param arriving the keys of the shards that are still being written, and so are not among the listed
 */
public record IngestFacts(
        StepFacts step,
        List<ListedShard> listed,
        Optional<Ledger> ledger,
        List<ShardKey> altered,
        Optional<String> otherKeyColumns,
        boolean replacesPartition,
        Expectations expected,
        Set<ShardKey> fromElsewhere,
        Map<ShardKey, String> misnamed,
        ErasureFacts erasure,
        Set<ShardKey> arriving) {
    public boolean isMigration() {
        return step.kind().equals(Checkpoint.MIGRATE);
    }

    /** Whether it is a load that keeps what it reads as today's shard. That is planned as a migration which expects no shard. */
    public boolean takesSnapshots() {
        return isMigration() && expected.origins().isEmpty();
    }

    /** Whether it is a load whose files take the place of rows. */
    public boolean replacesRows() {
        return replacesPartition || step.kind().equals(Checkpoint.LOAD);
    }

    /** Whether it is a load that adds each file once. */
    boolean appends() {
        return !isMigration() && !replacesRows();
    }

    /** What one of the listed things is called. */
    public String noun() {
        return isMigration() ? "shard" : "file";
    }
}
