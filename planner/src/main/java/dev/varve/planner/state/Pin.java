package dev.varve.planner.state;

import java.util.Optional;

/**
 * One version of one table, and how far the table had expired.
 *
 * @param commit a fingerprint of that version's commit, since a folder that is put back from a backup uses version numbers
 *     again. Pins of the first release have none
 */
public record Pin(String id, long version, Optional<String> expiredBefore, Optional<String> commit) {
    public boolean isStill(Pin now) {
        return id.equals(now.id) && version == now.version && (commit.isEmpty() || commit.equals(now.commit));
    }

    public boolean hasExpiredSince(Pin earlier) {
        return id.equals(earlier.id) && expiredBefore.orElse("").compareTo(earlier.expiredBefore.orElse("")) > 0;
    }
}
