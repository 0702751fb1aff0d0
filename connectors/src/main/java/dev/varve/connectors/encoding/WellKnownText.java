package dev.varve.connectors.encoding;

import org.locationtech.jts.geom.PrecisionModel;
import org.locationtech.jts.io.OrdinateFormat;
import org.locationtech.jts.io.ParseException;
import org.locationtech.jts.io.WKBReader;
import org.locationtech.jts.io.WKTWriter;

/** Spells a geometry as BigQuery's text exports do, with every digit of each coordinate. */
final class WellKnownText {
    private static final int DIMENSIONS = 4;

    private WellKnownText() {}

    static String of(byte[] binary) {
        WKTWriter writer = new WKTWriter(DIMENSIONS);
        writer.setPrecisionModel(new AllDigits());
        try {
            return writer.write(new WKBReader().read(binary));
        } catch (ParseException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private static final class AllDigits extends PrecisionModel {
        private static final long serialVersionUID = 1;

        @Override
        public int getMaximumSignificantDigits() {
            return OrdinateFormat.MAX_FRACTION_DIGITS;
        }
    }
}
