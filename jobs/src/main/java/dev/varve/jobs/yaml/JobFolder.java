package dev.varve.jobs.yaml;

import static dev.varve.api.spi.Refusals.invalid;

import dev.varve.api.spi.Words;
import dev.varve.jobs.launch.ShippedFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * Finds and reads the files that a job file names, by their paths from its own folder.
 *
 * @param location the job file's folder
 * @param shown the same as the user spelled it, with a slash unless it is empty
 */
record JobFolder(Configuration hadoop, String location, String shown) {
    /** A file, and its path from the job's folder. */
    record Found(String path, Path file) {
        String folder() {
            return path.contains("/") ? path.substring(0, path.lastIndexOf('/')) : ".";
        }
    }

    /** In order of their paths. A * stands for any part of one name. Files that spark-submit has shipped have lost their folders. */
    List<Found> find(String pattern, String kind) {
        if (pattern.isBlank() || pattern.contains("${")) {
            throw invalid(
                    "the path of " + kind + "s cannot be " + Words.quote(pattern), "give a path without variables");
        }
        try {
            List<Found> found = matching(pattern.replaceFirst("^(\\./)+", ""));
            if (found.isEmpty()) {
                found = ShippedFiles.matching(pattern).entrySet().stream()
                        .map(file -> new Found(file.getKey(), new Path(file.getValue())))
                        .toList();
            }
            if (found.isEmpty()) {
                throw invalid(
                        "there is no " + kind + " " + nameOf(pattern),
                        ShippedFiles.exist()
                                ? "correct the path, or add the file to --files"
                                : "correct the path, which starts from this file's folder");
            }
            return found;
        } catch (IOException | IllegalArgumentException e) {
            throw invalid("cannot read " + nameOf(pattern) + ": " + e.getMessage(), "correct the path");
        }
    }

    private List<Found> matching(String pattern) throws IOException {
        int star = pattern.indexOf('*');
        if (star < 0) {
            Path file = resolve(pattern);
            return file.getFileSystem(hadoop).exists(file) ? List.of(new Found(pattern, file)) : List.of();
        }
        String before = pattern.substring(0, pattern.lastIndexOf('/', star) + 1);
        String name = StringUtils.substringBefore(pattern.substring(before.length()), "/");
        String after = pattern.substring(before.length() + name.length());
        Path folder = resolve(before + ".");
        List<Found> found = new ArrayList<>();
        if (!folder.getFileSystem(hadoop).exists(folder)) {
            return found;
        }
        for (FileStatus entry : Stream.of(folder.getFileSystem(hadoop).listStatus(folder))
                .sorted()
                .toList()) {
            String own = entry.getPath().getName();
            // Editors keep their own copies in hidden files.
            if (own.startsWith(".") || own.contains("*") || !FilenameUtils.wildcardMatch(own, name)) {
                continue;
            }
            if (entry.isDirectory() != after.isEmpty()) {
                found.addAll(matching(before + own + after));
            }
        }
        return found;
    }

    private Path resolve(String path) throws IOException {
        Path file = new Path(new Path(location), new Path(path));
        return file.getFileSystem(hadoop).makeQualified(file);
    }

    boolean isFile(Found found, String name) {
        return found.path().equals(name) || found.file().equals(new Path(location, new Path(null, null, "./" + name)));
    }

    SourceText read(Found found, String kind) {
        return SourceText.read(hadoop, found.file(), nameOf(found.path()), kind);
    }

    private String nameOf(String path) {
        return path.startsWith("/") || path.contains(":/") ? path : shown + path;
    }
}
