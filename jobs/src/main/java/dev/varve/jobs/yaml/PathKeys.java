package dev.varve.jobs.yaml;

import dev.varve.api.Extract;
import dev.varve.api.spi.Key;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.PathNames;

/** The keys that hold paths. In an included file these start from its own folder, and are spelled again from the job's. */
final class PathKeys {
    private PathKeys() {}

    /** The value of a key, with its paths as they are from the job's folder. */
    static Yaml fromJob(DeclaredKey declared, Yaml value) {
        String folder = value.folder();
        Key<?> key = declared.key();
        if (folder.equals(".")) {
            return value;
        }
        if (key.equals(Keys.FILES)
                || key.equals(Keys.TO)
                || (key.equals(Keys.SCHEMA) && declared.owner() == Extract.class)) {
            return value.withTexts(text -> PathNames.under(folder, text));
        }
        if (key.equals(Keys.ORIGINS)) {
            return value.withTexts(text -> namesFiles(text) ? PathNames.under(folder, text) : text);
        }
        if (key.equals(Keys.FROM)
                || key.equals(Keys.INPUTS)
                || key.equals(Keys.FORMERLY)
                || key.equals(Keys.IDENTITIES)
                || key.equals(Keys.SCHEMA)) {
            return value.withTexts(text -> PathNames.nameUnder(folder, text));
        }
        return value;
    }

    /** A pattern with a dot before its fields names tables. An origin's last day has no fields. */
    private static boolean namesFiles(String pattern) {
        return PathNames.isPath(pattern) || pattern.matches("(?s)[^.{*]*[{*].*");
    }
}
