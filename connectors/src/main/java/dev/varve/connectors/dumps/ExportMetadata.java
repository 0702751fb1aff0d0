package dev.varve.connectors.dumps;

import com.google.appengine.repackaged.com.google.protobuf.ByteString;
import com.google.appengine.repackaged.com.google.protobuf.InvalidProtocolBufferException;
import com.google.appengine.repackaged.com.google.protobuf.UnknownFieldSet;
import dev.varve.connectors.storage.StoredFile;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;

/**
 * The metadata files of a Firestore or Datastore export. Google publishes no definition of their messages, so the few
 * fields that matter are read by number.
 */
public final class ExportMetadata {
    private static final int SECTIONS = 1;
    private static final int SECTION_PATH = 2;
    private static final int SECTION_ENTITIES = 3;
    private static final int KINDS = 2;
    private static final int KIND_FILES = 2;

    /** One kind, or all kinds, of an export: the path of its own metadata file, and how many entities it has. */
    public record Section(String path, long entities) {}

    private ExportMetadata() {}

    /** The overall metadata is a log of a version number, and then of the sections. */
    public static List<Section> sections(Configuration configuration, StoredFile overall) throws IOException {
        try (LevelDbLog log = new LevelDbLog(configuration, overall)) {
            byte[] record = log.next() == null ? null : log.next();
            if (record == null) {
                throw overall.damaged("it ends too soon");
            }
            List<Section> sections = new ArrayList<>();
            for (; record != null; record = log.next()) {
                for (ByteString bytes : parts(overall, ByteString.copyFrom(record), SECTIONS)) {
                    long entities = message(overall, bytes).getField(SECTION_ENTITIES).getVarintList().stream()
                            .findFirst()
                            .orElse(0L);
                    parts(overall, bytes, SECTION_PATH)
                            .forEach(path -> sections.add(new Section(path.toStringUtf8(), entities)));
                }
            }
            return sections;
        }
    }

    /** The names of the output files that lie beside a section's metadata. */
    public static List<String> outputs(Configuration configuration, StoredFile section) throws IOException {
        try (InputStream bytes = section.open(configuration)) {
            return parts(section, ByteString.readFrom(bytes), KINDS).stream()
                    .flatMap(kind -> parts(section, kind, KIND_FILES).stream())
                    .map(ByteString::toStringUtf8)
                    .distinct()
                    .toList();
        }
    }

    private static List<ByteString> parts(StoredFile file, ByteString bytes, int field) {
        return message(file, bytes).getField(field).getLengthDelimitedList();
    }

    private static UnknownFieldSet message(StoredFile file, ByteString bytes) {
        try {
            return UnknownFieldSet.parseFrom(bytes);
        } catch (InvalidProtocolBufferException e) {
            throw file.damaged("it is no export's metadata").causedBy(e);
        }
    }
}
