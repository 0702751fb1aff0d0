package dev.varve.jobs.yaml;

import static dev.varve.api.spi.Refusals.invalid;

import dev.varve.api.spi.Limits;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/**
 * The text of one of a job's files, with line feeds for line breaks.
 *
 * @param name what messages call it
 */
record SourceText(String name, String text) {
    SourceText {
        text = text.replaceFirst("^\uFEFF", "").replaceAll("\r\n?", "\n");
    }

    /** {@code kind} is what messages call such a file. */
    static SourceText read(Configuration hadoop, Path path, String name, String kind) {
        try (InputStream in = path.getFileSystem(hadoop).open(path)) {
            byte[] bytes = in.readNBytes(Limits.JOB_FILE_BYTES + 1);
            if (bytes.length > Limits.JOB_FILE_BYTES) {
                throw invalid(
                        name + " is over " + (Limits.JOB_FILE_BYTES >> 20) + " MiB, the limit for a " + kind,
                        "is it the right file?");
            }
            String text = StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
            // UTF-16 without a byte order mark passes for UTF-8.
            if (text.indexOf('\0') >= 0) {
                throw new CharacterCodingException();
            }
            return new SourceText(name, text);
        } catch (CharacterCodingException e) {
            throw invalid(name + " is not UTF-8 text", "save it as UTF-8");
        } catch (IOException | IllegalArgumentException e) {
            throw invalid("cannot read the " + kind + " " + name + ": " + e.getMessage(), "correct the path");
        }
    }

    /** Lines count from 0. */
    String line(int index) {
        return text.lines().skip(index).findFirst().orElse("");
    }

    JobFile.Spot spot(int line, int column, int length) {
        // A database's URL may hold a password, so such a line is not repeated.
        return line(line).matches("(?i).*(jdbc:|password).*")
                ? new JobFile.Spot(name, line + 1, "", 0, 0)
                : new JobFile.Spot(name, line + 1, line(line), column, Math.max(1, length));
    }
}
