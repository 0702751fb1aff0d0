package dev.varve.connectors.text;

/** Says that one record cannot be read. The reader knows where it is, and goes on to the next. */
final class Misfit extends Exception {
    private static final long serialVersionUID = 1;

    private final String problem;

    Misfit(String problem) {
        super(problem, null, false, false);
        this.problem = problem;
    }

    String problem() {
        return problem;
    }
}
