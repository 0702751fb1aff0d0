package dev.varve.api.report;

import dev.varve.api.error.VarveException;
import java.util.Optional;

/**
 * How one of a job's tests ended.
 *
 * @param failure has the code {@code TEST_FAILED} if rows differed, and another if the test could not be run
 */
public record TestResult(String name, Optional<VarveException> failure, long millis) {}
