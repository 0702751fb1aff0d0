package dev.varve.connectors.spark;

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

    @Override
    public void write(DataOutput out) throws IOException {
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
