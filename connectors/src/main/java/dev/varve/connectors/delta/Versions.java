package dev.varve.connectors.delta;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;

/** The Spark and the Delta Lake that Varve works with. It calls the insides of both, which change with each minor version. This class touches nothing that another version might lack. */
public final class Versions {
    private static final String SPARK = "4.1.";
    private static final String DELTA = "4.4.";

    private Versions() {}

    /** Throws if the class path has others. */
    public static void check() {
        String spark = org.apache.spark.package$.MODULE$.SPARK_VERSION();
        if (!spark.startsWith(SPARK)) {
            throw new VarveException(
                    ErrorCode.UNSUPPORTED_VERSION,
                    "Varve needs Spark " + SPARK + "x, and this is Spark " + spark,
                    "submit it with such a Spark, or run bin/varve, which brings its own");
        }
        String delta = io.delta.package$.MODULE$.VERSION();
        if (!delta.startsWith(DELTA)) {
            throw new VarveException(
                    ErrorCode.UNSUPPORTED_VERSION,
                    "Varve needs Delta Lake " + DELTA + "x, and the class path has " + delta,
                    "take the other Delta jars off the class path; varve.jar brings its own");
        }
    }
}
