package dev.varve.api.spi;

/** How many days before and after its own a query's row may depend on, in one input. */
public record Reach(int back, int ahead) {
    /** The result's days that a change to these days of the input can alter. */
    public Days affects(Days changed) {
        return changed.stretch(day -> day - ahead, day -> day + back);
    }

    /** The input's days that these days of the result are computed from. Rows without a day may matter to any. */
    public Days needs(Days wanted) {
        return wanted.stretch(day -> day - back, day -> day + ahead).union(Days.of(Days.UNDATED));
    }

    public Reach or(Reach other) {
        return new Reach(Math.max(back, other.back), Math.max(ahead, other.ahead));
    }
}
