package dev.varve.jobs.output;

/** The colours of standard error, which it has only on a terminal, and not under {@code NO_COLOR}. */
public enum Colour {
    ERROR(31),
    WARNING(33);

    private final int code;

    Colour(int code) {
        this.code = code;
    }

    /** A message with all before its first colon in this colour. */
    public String lead(String message) {
        boolean wanted = Terminal.isWatched()
                && System.getenv().getOrDefault("NO_COLOR", "").isEmpty();
        return wanted ? "\033[1;" + code + "m" + message.replaceFirst(":", "\033[0m:") : message;
    }
}
