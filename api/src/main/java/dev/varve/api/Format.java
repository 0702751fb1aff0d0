package dev.varve.api;

/** How shards or files are stored. */
public enum Format {
    /** Separated text. */
    CSV,
    /** JSON lines: one object on each line. */
    JSON,
    /** Avro container files. */
    AVRO,
    /** Parquet files. */
    PARQUET,
    /** ORC files. */
    ORC,
    /** Delta tables. */
    DELTA,
    /** A managed export of Firestore. */
    FIRESTORE,
    /** A managed export of Datastore. */
    DATASTORE,
    /** A backup of a Firebase Realtime Database. */
    REALTIME,
    /** An Avro export of Spanner. */
    SPANNER,
    /** An Avro or Parquet export of Bigtable. */
    BIGTABLE,
    /** A snapshot of Memorystore or Redis. */
    RDB
}
