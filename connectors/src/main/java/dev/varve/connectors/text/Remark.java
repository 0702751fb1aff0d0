package dev.varve.connectors.text;

import java.io.Serializable;
import java.util.List;

/**
 * Something in a text file that deserves a warning.
 *
 * @param column the path of the field that it is about, under the file's own names; empty if it is about the file
 */
public record Remark(List<String> column, String text) implements Serializable {
    static Remark ofFile(String text) {
        return new Remark(List.of(), text);
    }
}
