package dev.varve.connectors.spark;

import java.util.concurrent.ConcurrentHashMap;
import java.lang.reflect.Field;
import org.apache.commons.lang3.reflect.FieldUtils;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Properties;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableUtils;

/**
 * Hadoop's settings, which travel to the executors without the names of the files that they came from. Hadoop gzips those
 * anew for each of a thousand settings, and that is most of the cost of starting a scan.
 */
public final class BareConfiguration extends Configuration {
    public BareConfiguration(Configuration settings) {
        super(settings);
    }

    /** Has some settings, and every copy of them, travel so too. Spark copies its own for each write. */
public static void forgetSources(Configuration settings) {
    Field sources = FieldUtils.getDeclaredField(Configuration.class, "updatingResource", true);
    // Asking for their number loads them.
    if (sources != null && settings.size() > 0) {
        try {
            sources.set(settings, new ConcurrentHashMap<String, String[]>());
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
}

@Override public void write(DataOutput out) throws IOException {
        Properties settings = getProps();
        Set<String> names = settings.stringPropertyNames();
        WritableUtils.writeVInt(out, names.size());
        for (String name : names) {
            Text.writeString(out, name);
            Text.writeString(out, settings.getProperty(name));
            WritableUtils.writeCompressedStringArray(out, null);
        }
    }
}
