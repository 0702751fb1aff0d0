package dev.varve.api.report;

import java.time.Instant;
import java.util.OptionalLong;

/** What a Delta table's log says of one partition. */
public interface PartitionInfo {
    /** As a decorator spells it: {@code 20260301}, {@code 40}, {@code __NULL__} or {@code __UNPARTITIONED__}. */
    String id();

    /** Its rows, unless some file has no statistics. */
    OptionalLong rows();

    /** The size of its data files. */
    long bytes();

    /** The number of its data files. */
    long files();

    /** When its newest file was written. */
    Instant lastChange();
}
