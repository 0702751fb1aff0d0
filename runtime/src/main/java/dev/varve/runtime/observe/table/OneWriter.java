package dev.varve.runtime.observe.table;

import dev.varve.api.error.ErrorCode;
import dev.varve.connectors.delta.LogStores;
import dev.varve.connectors.storage.Scratch;
import dev.varve.connectors.storage.Storage;

/** Refuses to commit where a run that overlaps could overwrite the commit, unless the user states that none does. */
public final class OneWriter {
    public static final String SETTING = "spark.varve.oneWriter";

    private OneWriter() {}

    /** A dry run writes nothing, and a diff only in its copies. Elsewhere they learn what the connector does but not what the store does. */
    public static void check(Storage storage, Target target) {
        if (!LogStores.isOnS3(target.location())
                || Boolean.parseBoolean(target.session().spark().conf().get(SETTING, "false"))) {
            return;
        }
        boolean mayWrite = !target.run().isDryRun() && (!target.run().isDiff() || Scratch.holds(target.location()));
        LogStores.overlapRisk(storage, target.state().path("."), mayWrite).ifPresent(why -> {
            throw ErrorCode.BAD_SETUP.failure(
                    "runs that overlap can lose a commit to " + target.name() + ": " + why,
                    "if only one process ever writes there at a time, say so with --conf " + SETTING + "=true");
        });
    }
}
