package dev.varve.runtime.testing;

import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.jspecify.annotations.Nullable;

/** The local file system under the scheme {@code filling}, which runs out of space in chosen files . */
public final class FillingFiles extends RawLocalFileSystem {
    public static final String FULL_DEVICE = "/dev/full";

    /** A part of the paths that cannot be written. */
    public static volatile @Nullable String fullAt;

    @Override
    public URI getUri() {
        return URI.create("filling:///");
    }

    @Override
    public String getScheme() {
        return "filling";
    }

    @Override
    public void setPermission(Path path, FsPermission permission) {}

    @Override
    public FileStatus getFileLinkStatus(Path path) throws IOException {
        return getFileStatus(path);
    }

    @Override
    protected OutputStream createOutputStreamWithMode(Path file, boolean append, FsPermission permission)
            throws IOException {
        OutputStream out = super.createOutputStreamWithMode(file, append, permission);
        String full = fullAt;
        if (full == null || !file.toString().contains(full)) {
            return out;
        }
        out.close();
        return super.createOutputStreamWithMode(new Path(FULL_DEVICE), true, permission);
    }

    public static final class ForContext extends DelegateToFileSystem {
        public ForContext(URI uri, Configuration configuration) throws IOException, java.net.URISyntaxException {
            super(uri, new FillingFiles(), configuration, "filling", false);
        }

        @Override
        public int getUriDefaultPort() {
            return -1;
        }
    }
}
