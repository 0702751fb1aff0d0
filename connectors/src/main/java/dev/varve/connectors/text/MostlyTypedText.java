package dev.varve.connectors.text;

import java.text.Normalizer;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Notices a field that stays text although most of its values spell numbers, dates or truth values. */
final class MostlyTypedText {
    /** After so many more words than typed values, a field is taken to be meant as text. */
    private static final int PATIENCE = 20;

    /** Such as 20260301. Shorter numbers may be of one length by chance. */
    private static final Pattern CODE = Pattern.compile("\\d{6,}");

    private static final Pattern ORNAMENTS = Pattern.compile("[\\p{Sc}()%]|-$");

    private long typed;
    private long words;
    private @Nullable String first;
    private boolean areCodesOfOneLength = true;

    /** Whether further values can no longer change the answer. */
    boolean isSettled() {
        return words > typed + PATIENCE;
    }

    void addTyped() {
        areCodesOfOneLength = false;
        typed++;
    }

    /** Takes a value that is of no type but text. One such as 007 is text on purpose. */
    void add(String text) {
        areCodesOfOneLength = areCodesOfOneLength
                && (first == null || first.length() == text.length())
                && CODE.matcher(text).matches();
        String bare = ORNAMENTS
                .matcher(Normalizer.normalize(text, Normalizer.Form.NFKC))
                .replaceAll("")
                .strip();
        boolean number = NumberParser.read(bare, '.') != null || NumberParser.read(bare, ',') != null;
        if (number && !NumberParser.isCode(bare)) {
            typed++;
        } else {
            words++;
        }
        if (first == null && !(number && NumberParser.isCode(bare))) {
            first = text;
        }
    }

    /** The first value that keeps the field from having a type, if most are not plain words. */
    Optional<String> culprit() {
        return Optional.ofNullable(first).filter(value -> typed > words);
    }

    /** Whether the order of the texts is not the one that most of the values suggest. */
    boolean wouldMisorder() {
        return culprit().isPresent() && !areCodesOfOneLength;
    }
}
