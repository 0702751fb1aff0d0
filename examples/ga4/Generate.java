import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/**
 * Writes the made-up export, the same each time: {@code java Generate.java export}. It has ten days and one intraday shard, with
 * device.language added on the sixth day and some events repeated. Buyers log in, and each has two devices.
 */
public final class Generate {
    private static final int DAYS = 11;
    private static final String[] SOURCES = {"google", "(direct)", "newsletter"};
    private static final String[] MEDIUMS = {"organic", "(none)", "email"};
    private static final List<String> WAY = List.of("page_view", "view_item", "add_to_cart", "purchase");
    /** The parameters of a session's first page. Google calls a click on an ad organic. */
    private static final String[] ORIGINS = {
        "",
        text("source", "google") + text("medium", "organic"),
        text("source", "google") + text("medium", "organic") + text("gclid", "Cj0KCQ"),
        text("source", "Newsletter") + text("medium", "email") + text("campaign", "spring"),
        text("source", "m.facebook.com") + text("medium", "referral")
    };

    private static final String[] PLATFORMS = {"WEB", "WEB", "IOS", "ANDROID"};

    public static void main(String[] arguments) throws IOException {
        Path folder = Files.createDirectories(Path.of(arguments[0]));
        Random random = new Random(4);
        for (int day = 0; day < DAYS; day++) {
            LocalDate date = LocalDate.of(2026, 3, 2).plusDays(day);
            StringBuilder lines = new StringBuilder();
            for (int user = 0; user < 3 * day + 3; user++) {
                boolean isNew = user >= 3 * day;
                if (isNew || random.nextInt(4) == 0) {
                    long visit = date.toEpochDay() * 86_400 + random.nextInt(84_000);
                    lines.append(isNew ? event(random, visit, visit, user, "first_visit", day >= 5) : "");
                    long second = visit;
                    for (String name : WAY.subList(0, 1 + random.nextInt(WAY.size()))) {
                        second += random.nextInt(1, 300);
                        lines.append(event(random, visit, second, user, name, day >= 5)
                                .repeat(random.nextInt(12) == 0 ? 2 : 1));
                    }
                }
            }
            String prefix = day == DAYS - 1 ? "events_intraday_" : "events_";
            Files.writeString(folder.resolve(prefix + date.format(DateTimeFormatter.BASIC_ISO_DATE) + ".json"), lines);
        }
    }

    private static String text(String key, String value) {
        return "{'key':'" + key + "','value':{'string_value':'" + value + "'}},";
    }

    private static String event(Random random, long visit, long second, int user, String name, boolean hasLanguage) {
        String items = "{'item_id':'mug','price':9.5,'quantity':2},{'item_id':'cap','price':14.25,'quantity':1}";
        return String.format(
                        Locale.ROOT,
                        "{'event_timestamp':%d,'event_name':'%s','user_id':%s,'user_pseudo_id':'user-%d','platform':'%s',"
                                + "'event_params':[%s{'key':'page_location','value':{'string_value':'/p/%d'}},"
                                + "{'key':'ga_session_id','value':{'int_value':%d}}],"
                                + "'traffic_source':{'source':'%s','medium':'%s'},'ecommerce':{%s},"
                                + "'device':{'category':'mobile'%s},'items':[%s]}\n",
                        second * 1_000_000,
                        name,
                        name.equals("purchase") ? "'customer-" + user / 2 + "'" : "null",
                        user,
                        PLATFORMS[user % PLATFORMS.length],
                        name.equals("page_view") ? ORIGINS[(int) (visit % ORIGINS.length)] : "",
                        random.nextInt(9),
                        visit,
                        SOURCES[user % SOURCES.length],
                        MEDIUMS[user % MEDIUMS.length],
                        name.equals("purchase") ? "'purchase_revenue':33.25" : "",
                        hasLanguage ? ",'language':'en'" : "",
                        name.equals("purchase") ? items : "")
                .replace('\'', '"');
    }
}
