package dev.varve.connectors.delta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.varve.api.error.VarveException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VersionsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            4.0.0         | 4.0.0        | delta-spark delta-spark_2.13-4.0.0.jar
            4.0.2-amzn-0  | 4.0.0-amzn-1 | null delta.jar
            4.0.9         | 4.4.1        | Varve for Spark 4.0 varve-spark-4.0.jar
            4.1.1.5.5.2   | 4.2.0.7      | delta-spark delta-spark_4.1_2.13-4.2.0.7.jar
            4.1.99        | 4.4.99       | Varve for Spark 4.1 __app__.jar
            4.2.0         | 4.4.0        | null nightly-all.jar
            """)
    void anyPatchOrVendorsBuildOfAKnownPairRuns(String spark, String delta, String build) {
        assertThatCode(new Versions(spark, delta, build)::check).doesNotThrowAnyException();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            3.5.6  | 3.3.2  | delta-spark_2.12-3.3.2.jar     | this is Spark 3.5.6          | submit varve.jar to Spark 4.1
            4.3.0  | 4.4.1  | Varve for Spark 4.2            | this is Spark 4.3.0          | varve-spark-4.2.jar to 4.2
            4.10.0 | 4.4.1  | Varve for Spark 4.1            | this is Spark 4.10.0         | bin/varve
            4.1.2  | 4.0.0  | delta-spark_2.13-4.0.0.jar     | the class path has 4.0.0     | submit varve.jar
            4.0.1  | 4.5.0  | delta-spark_4.0_2.13-4.5.0.jar | the class path has 4.5.0     | submit varve-spark-4.0.jar
            4.2.1  | 4.3.1  | delta.jar                      | needs Delta Lake 4.4, and    | submit varve-spark-4.2.jar
            4.0.1  | 4.4.1  | Varve for Spark 4.1 varve.jar  | is for Spark 4.1             | submit varve-spark-4.0.jar
            4.1.4  | 4.4.1  | Varve for Spark 4.2 varve.jar  | is for Spark 4.2             | submit varve.jar
            4.2.1  | 4.4.1  | delta-spark_4.1_2.13-4.4.1.jar | is for Spark 4.1             | io.delta:delta-spark_4.2_2.13
            """)
    void anotherPairIsRefusedWithTheJarToTake(String spark, String delta, String build, String problem, String fix) {
        VarveException refusal = catchThrowableOfType(VarveException.class, new Versions(spark, delta, build)::check);

        assertThat(refusal.code().exitCode()).isEqualTo(2);
        assertThat(refusal.problem()).contains(problem);
        assertThat(refusal.fix()).contains(fix);
    }
}
