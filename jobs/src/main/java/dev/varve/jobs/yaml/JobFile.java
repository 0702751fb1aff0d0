package dev.varve.jobs.yaml;

import static dev.varve.api.spi.Refusals.invalid;

import com.google.common.collect.Lists;
import dev.varve.api.Job;
import dev.varve.api.Step;
import dev.varve.api.TestStep;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Limits;
import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.PathNames;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Words;
import dev.varve.runtime.execute.run.JobFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** A job file: the job that it spells, and the line on which it says each thing. */
public final class JobFile {

    /** A stretch of one line. {@code column} counts from 0. */
    public record Spot(String file, int line, String text, int column, int length) {}

    /** What a word processor or a web page puts for a space, a colon or a comma, and what cannot be seen at all. */
    private static final Pattern LOOK_ALIKE = Pattern.compile("[\\p{Z}\\p{Cf}：﹕꞉∶，&&[^ ]]");

    private static final int LOOK_ALIKES_TRIED = 50;

    private static final String JOB_FILE = "job file";
    private static final String SQL_FILE = "SQL file";

    /** All that an included file may have. */
    private static final List<String> INCLUDED_KEYS = List.of("version", Keys.TABLES.word(), Keys.TESTS.word());

    private final SourceText source;
    private final String name;
    private final String text;
    private final JobFolder home;

    /** Its folder from the job's, if it is included. */
    private final Optional<String> included;

    private final List<JobFile> parts = new ArrayList<>();

    /** By the place of the step that names each. */
    private final Map<Place, SourceText> queries = new HashMap<>();

    private Optional<Node> root = Optional.empty();

    /** Where reading it failed, if no key leads there. */
    private Optional<Spot> syntaxError = Optional.empty();

    public JobFile(String name, String folder, String text) {
        this(new SourceText(name, text), new JobFolder(new Configuration(false), folder, ""), Optional.empty());
    }

    private JobFile(SourceText source, JobFolder home, Optional<String> included) {
        this.source = source;
        this.name = source.name();
        this.text = source.text();
        this.home = home;
        this.included = included;
    }

    /** Reads a path or URI. */
    public static JobFile read(Configuration hadoop, String location) {
        try {
            Path path = new Path(location);
            String folder =
                    path.getFileSystem(hadoop).makeQualified(path).getParent().toString();
            return new JobFile(
                    SourceText.read(hadoop, path, location, JOB_FILE),
                    new JobFolder(hadoop, folder, location.substring(0, location.lastIndexOf('/') + 1)),
                    Optional.empty());
        } catch (IOException | IllegalArgumentException e) {
            throw invalid("cannot read the job file " + location + ": " + e.getMessage(), "correct the path");
        }
    }

    /** Its folder, from the job's. */
    String folder() {
        return included.orElse(".");
    }

    /** A job with all that the files of a pattern have. A file that several patterns match counts once. */
    Job include(Job job, String pattern) {
        Job whole = job;
        for (JobFolder.Found found : home.find(pattern, JOB_FILE)) {
            JobFile part = new JobFile(home.read(found, JOB_FILE), home, Optional.of(found.folder()));
            if (!home.isFile(found, new Path(name).getName())
                    && parts.stream().noneMatch(other -> other.name.equals(part.name))) {
                whole = with(whole, part);
            }
        }
        return whole;
    }

    private Job with(Job job, JobFile part) {
        try {
            Settings more = part.job().settings();
            Job whole = job;
            for (Named<Step<?>> table : more.get(Keys.TABLES)) {
                String own = PathNames.nameUnder(part.folder(), table.name());
                refuseRepeat(Place.table(own), part);
                whole = whole.table(own, table.value().includedFrom(part.folder()));
            }
            for (Named<List<TestStep>> test : more.get(Keys.TESTS)) {
                refuseRepeat(Place.NOWHERE.at(Keys.TESTS).at(test.name()), part);
                whole = whole.test(test.name(), test.value().toArray(TestStep[]::new));
            }
            parts.add(part);
            return whole;
        } catch (VarveException failure) {
            syntaxError = part.locate(failure);
            throw failure;
        }
    }

    private void refuseRepeat(Place place, JobFile part) {
        for (JobFile other : MoreLists.prepend(this, parts)) {
            if (other.entry(place, String::equals).isPresent()) {
                throw invalid(
                                place.path().get(1) + " is in both " + other.name + " and " + part.name,
                                "keep one, or rename it")
                        .at(place);
            }
        }
    }

    /** The text of the SQL file that a step names. */
    String query(Place step, String path) {
        if (path.contains("*")) {
            throw invalid("a query is one file, and " + path + " has a *", "name the file");
        }
        SourceText query =
                home.read(home.find(PathNames.under(folder(), path), SQL_FILE).get(0), SQL_FILE);
        if (query.text().isBlank()) {
            throw invalid(query.name() + " is empty", "write the query in it");
        }
        queries.put(step, query);
        return query.text();
    }

    /** This file among the others in its folder. */
    public JobFiles files(Configuration hadoop) {
        return new JobFiles(Optional.of(new Path(name).getName()), other -> beside(hadoop, other));
    }

    private Optional<Job> beside(Configuration hadoop, String other) {
        Path file = new Path(home.location(), new Path(null, null, "./" + other));
        try {
            return file.getFileSystem(hadoop).exists(file)
                    ? Optional.of(read(hadoop, file.toString()).job())
                    : Optional.empty();
        } catch (IOException e) {
            throw invalid("cannot read the job file " + other + ": " + e.getMessage(), "let this user read it");
        }
    }

    public Job job() {
        try {
            return parse();
        } catch (VarveException failure) {
            refuseLookAlike();
            throw failure;
        }
    }

    /** Such a character may be part of a user's text, so one is blamed only if it stands by a key, or is the file's only fault. */
    private void refuseLookAlike() {
        for (MatchResult odd :
                LOOK_ALIKE.matcher(text).results().limit(LOOK_ALIKES_TRIED).toList()) {
            String before = text.substring(0, odd.start());
            String onItsLine = before.substring(before.lastIndexOf('\n') + 1);
            if (onItsLine.matches("[ -]*([\\w.]+:? *)?")
                    || isJob(before + plain(odd.group()) + text.substring(odd.end()))) {
                syntaxError = Optional.of(source.spot(StringUtils.countMatches(before, '\n'), onItsLine.length(), 1));
                int character = odd.group().codePointAt(0);
                String meant = plain(odd.group());
                throw invalid(
                        name + " has the character " + String.format(Locale.ROOT, "U+%04X", character) + " ("
                                + Character.getName(character) + "), which YAML takes for text",
                        meant.isEmpty() ? "delete it" : "type " + Words.quote(meant) + " in its place");
            }
        }
    }

    private static String plain(String odd) {
        return switch (Character.getType(odd.codePointAt(0))) {
            case Character.FORMAT -> "";
            case Character.SPACE_SEPARATOR, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR -> " ";
            default -> odd.equals("，") ? ", " : ": ";
        };
    }

    private boolean isJob(String other) {
        try {
            Job unused = new JobFile(new SourceText(name, other), home, included).parse();
            return true;
        } catch (VarveException failure) {
            return false;
        }
    }

    private Job parse() {
        parts.clear();
        LoadSettings settings = LoadSettings.builder()
                .setSchema(new CoreSchema())
                .setMaxAliasesForCollections(Limits.JOB_FILE_ALIASES)
                .build();
        try {
            YamlLimits.check(name, text, settings);
            root = new Compose(settings).composeString(text);
        } catch (MarkedYamlEngineException e) {
            syntaxError = e.getProblemMark().map(mark -> source.spot(mark.getLine(), mark.getColumn(), 1));
            throw invalid(
                    name + " is not valid YAML: "
                            + e.getProblem().lines().findFirst().orElse(""),
                    e.getProblemMark()
                                    .filter(mark -> source.line(mark.getLine()).matches("[^:]*: +[\"'`].*"))
                                    .isPresent()
                            ? "SQL that begins with a quote or a backtick needs quotes around all of it; a header's spaces are _ in its column's name"
                            : "indent with spaces, and put quotes around * and around text with braces, commas or colons");
        } catch (YamlEngineException e) {
            throw invalid(name + " is not valid YAML: " + e.getMessage(), "is it the right file?");
        }
        if (root.isEmpty() && included.isPresent()) {
            return Varve.job();
        }
        Yaml all = new Yaml(
                root.orElseThrow(() -> invalid(name + " is empty", "give it tables")),
                Place.NOWHERE,
                Optional.of(this));
        if (included.isPresent()) {
            all.entries().values().forEach(this::refuseKeyOfJob);
        }
        return JobGrammar.job(all).relativeTo(home.location());
    }

    private void refuseKeyOfJob(Yaml value) {
        if (!INCLUDED_KEYS.contains(value.key())) {
            throw ErrorCode.UNKNOWN_KEY
                    .failure(
                            "an included file has only tables and tests, and " + name + " has "
                                    + Words.quote(value.key()),
                            Words.didYouMean(value.key(), INCLUDED_KEYS)
                                    .orElse(
                                            "put a table under tables, and the job's own keys in the file that includes this one"))
                    .at(value.place())
                    .blaming(value.key());
        }
    }

    /** Where the job's files say what a failure is about: the word at fault, else the nearest key that is there. */
    public Optional<Spot> locate(VarveException failure) {
        if (syntaxError.isPresent()) {
            return syntaxError;
        }
        for (BiPredicate<String, String> means :
                List.<BiPredicate<String, String>>of(String::equals, JobFile::mayMean)) {
            for (JobFile file : MoreLists.prepend(this, parts)) {
                Optional<Place> own = file.entry(failure.place(), means);
                if (own.isPresent()) {
                    return file.locate(own.get(), failure);
                }
            }
        }
        return locate(failure.place(), failure);
    }

    /** A place as this file spells it, if the file has its table or test. */
    private Optional<Place> entry(Place place, BiPredicate<String, String> means) {
        List<String> path = place.path();
        if (path.size() < 2
                || !(root.flatMap(all -> child(all, path.get(0)))
                                .map(NodeTuple::getValueNode)
                                .orElse(null)
                        instanceof MappingNode entries)) {
            return Optional.empty();
        }
        for (NodeTuple entry : entries.getValue()) {
            String own = entry.getKeyNode() instanceof ScalarNode key ? key.getValue() : "";
            if (means.test(own, path.get(1)) || means.test(PathNames.nameUnder(folder(), own), path.get(1))) {
                return Optional.of(
                        new Place(MoreLists.concat(List.of(path.get(0), own), path.subList(2, path.size()))));
            }
        }
        return Optional.empty();
    }

    /** A run names a table with its variables filled in. */
    private static boolean mayMean(String spelled, String name) {
        return name.matches(Pattern.quote(spelled).replaceAll("\\$\\{[^}]*}", "\\\\E.*\\\\Q"));
    }

    private Optional<Spot> locate(Place place, VarveException failure) {
        for (Map.Entry<Place, SourceText> query : queries.entrySet()) {
            if (place.equals(query.getKey().at(Keys.QUERY))) {
                return Optional.of(SqlFile.locate(query.getValue(), failure));
            }
        }
        if (root.isEmpty()) {
            return Optional.empty();
        }

        Optional<Node> key = Optional.empty();
        Node value = root.get();
        for (String word : place.path()) {
            Optional<NodeTuple> child = child(value, word);
            if (child.isEmpty() && word.equals("0") && value instanceof MappingNode) {
                // One item stands for a list of one.
                continue;
            }
            if (child.isEmpty()) {
                break;
            }
            key = Optional.of(child.get().getKeyNode());
            value = child.get().getValueNode();
        }
        Node last = value;
        return key.map(found -> narrow(found, last, failure));
    }

    private static Optional<NodeTuple> child(Node parent, String word) {
        if (parent instanceof MappingNode map) {
            return Lists.reverse(map.getValue()).stream()
                    .filter(entry -> entry.getKeyNode() instanceof ScalarNode key
                            && key.getValue().equals(word))
                    .findFirst();
        }
        if (parent instanceof SequenceNode list
                && word.matches("\\d{1,6}")
                && Integer.parseInt(word) < list.getValue().size()) {
            Node item = list.getValue().get(Integer.parseInt(word));
            return Optional.of(new NodeTuple(item, item));
        }
        return Optional.empty();
    }

    private Spot narrow(Node key, Node value, VarveException failure) {
        boolean inValue = failure.code() != ErrorCode.UNKNOWN_KEY
                && value instanceof ScalarNode scalar
                && !scalar.getValue().isEmpty();
        Node node = inValue ? value : key;
        Mark start = node.getStartMark().orElseThrow();
        Pattern culprit = Pattern.compile("(?<!\\w)" + Pattern.quote(failure.culprit()) + "(?!\\w)");
        for (int line = start.getLine();
                !failure.culprit().isEmpty()
                        && line <= value.getEndMark().orElseThrow().getLine();
                line++) {
            Matcher word = culprit.matcher(source.line(line));
            if (word.find(
                    line == start.getLine()
                            ? Math.min(start.getColumn(), source.line(line).length())
                            : 0)) {
                return source.spot(line, word.start(), word.end() - word.start());
            }
        }
        Mark end = node.getEndMark().orElseThrow();
        return source.spot(
                start.getLine(),
                start.getColumn(),
                (end.getLine() == start.getLine()
                                ? end.getColumn()
                                : source.line(start.getLine()).length())
                        - start.getColumn());
    }
}
