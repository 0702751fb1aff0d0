package dev.varve.connectors.text;

import java.io.IOException;
import java.io.Reader;

/** Doubles each escape that stands before neither a quote nor another, so that the parser makes no tab in {@code C:\temp}. */
final class LoneEscapes extends Reader {
    private final java.io.PushbackReader text;
    private final char escape;
    private final char quote;
    private boolean escaped;

    LoneEscapes(Reader text, char escape, char quote) {
        this.text = new java.io.PushbackReader(text);
        this.escape = escape;
        this.quote = quote;
    }

    @Override
    public int read(char[] buffer, int offset, int length) throws IOException {
        for (int i = 0; i < length; i++) {
            int next = text.read();
            if (escaped && next != escape && next != quote) {
                if (next >= 0) {
                    text.unread(next);
                }
                next = escape;
            }
            if (next < 0) {
                return i == 0 ? -1 : i;
            }
            escaped = !escaped && next == escape;
            buffer[offset + i] = (char) next;
        }
        return length;
    }

    @Override
    public void close() throws IOException {
        text.close();
    }
}
