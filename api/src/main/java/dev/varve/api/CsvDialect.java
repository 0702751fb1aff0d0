package dev.varve.api;

/** A kind of CSV whose rules are not the usual ones. */
public enum CsvDialect {
    /** What MySQL's {@code INTO OUTFILE} writes, and so Cloud SQL's export: it has no header, and spells NULL as {@code "N}. */
    MYSQL
}
