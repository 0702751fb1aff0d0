package dev.varve.jobs;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each module must not know. */
class ArchitectureTest {
    private static final JavaClasses VARVE = new ClassFileImporter()
            .withImportOption(location -> !location.matches(
                    Pattern.compile(".*(test-classes|Test|IT|Example|deployment/|testing/|oracle/|Victim).*")))
            .importPackages("dev.varve");

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            dev.varve.api..        | org.apache.. io.delta.. org.snakeyaml.. com.fasterxml.. java.nio.file.. java.net..
            dev.varve.planner..    | org.apache.. io.delta.. org.snakeyaml.. com.fasterxml.. java.nio.file.. java.net..
            dev.varve.connectors.. | dev.varve.planner.. dev.varve.runtime..
            dev.varve.runtime..    | org.snakeyaml.. io.delta.. org.apache.spark.sql.delta..
            dev.varve.jobs..       | dev.varve.planner.. dev.varve.connectors.. io.delta.. org.apache.spark.sql.delta..
            """)
    void aModuleKeepsToItsOwn(String module, String forbidden) {
        noClasses()
                .that()
                .resideInAPackage(module)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(forbidden.split(" +", -1))
                .check(VARVE);
    }

    @Test
    void onePackageTouchesDelta() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.varve.connectors.delta")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.delta..", "org.apache.spark.sql.delta..")
                .check(VARVE);
    }

    @Test
    void pastLoweringNothingKnowsARecipe() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "dev.varve.runtime..",
                        "dev.varve.connectors..",
                        "dev.varve.planner.algebra",
                        "dev.varve.planner.refresh")
                .should()
                .dependOnClassesThat()
                .haveNameMatching("dev\\.varve\\.api\\.\\w+Recipe")
                .check(VARVE);
    }

    @Test
    void planningDoesNotReadTheClock() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.varve.api..", "dev.varve.planner..")
                .should()
                .callMethodWhere(com.tngtech.archunit.base.DescribedPredicate.describe(
                        "reads the clock", call -> call.getName().matches("now|currentTimeMillis|nanoTime")))
                .check(VARVE);
    }
}
