package dev.varve.connectors.delta;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Calls Scala code by the names of its parameters, which outlast their number and order. A name that this version lacks is
 * passed over, and an {@code Option} that is not named is {@code None}. Any other parameter must be named.
 */
final class NamedCall {
    private static final int UNNAMED = -1;

    private final Executable target;
    /** For each of the target's parameters, the place of its name. */
    private final int[] places;

    private NamedCall(String description, Stream<? extends Executable> overloads, List<String> names) {
        target = overloads
                .filter(overload -> Stream.of(overload.getParameters())
                        .allMatch(parameter -> names.contains(parameter.getName()) || isOptional(parameter)))
                .max(Comparator.<Executable>comparingLong(overload -> Stream.of(overload.getParameters())
                                .filter(parameter -> names.contains(parameter.getName()))
                                .count())
                        .thenComparing(Executable::getParameterCount, Comparator.reverseOrder()))
                .orElseThrow(() -> new NoSuchMethodError(description + names));
        places = Stream.of(target.getParameters())
                .mapToInt(parameter -> names.indexOf(parameter.getName()))
                .toArray();
    }

    static NamedCall constructor(Class<?> type, String... parameters) {
        return new NamedCall(type.getName(), Stream.of(type.getConstructors()), List.of(parameters));
    }

    /** Of several methods with this name, the shortest of those that take most of the parameters. */
    static NamedCall method(Class<?> type, String name, String... parameters) {
        return new NamedCall(
                type.getName() + "." + name,
                Stream.of(type.getMethods()).filter(method -> method.getName().equals(name)),
                List.of(parameters));
    }

    /** The arguments are in the order of their names. */
    Object create(@Nullable Object... arguments) {
        return attempt(() -> ((Constructor<?>) target).newInstance(arranged(arguments)));
    }

    /** The arguments are in the order of their names. */
    Object on(Object receiver, @Nullable Object... arguments) {
        return attempt(() -> ((Method) target).invoke(receiver, arranged(arguments)));
    }

    private static boolean isOptional(Parameter parameter) {
        return parameter.getType() == Option.class;
    }

    private Object[] arranged(@Nullable Object[] arguments) {
        return IntStream.of(places)
                .mapToObj(place -> place == UNNAMED ? Option.empty() : arguments[place])
                .toArray();
    }

    private interface Call {
        Object make() throws ReflectiveOperationException;
    }

    /** What the target throws comes through as it is, as from any call to Scala. */
    private static Object attempt(Call call) {
        try {
            return call.make();
        } catch (InvocationTargetException e) {
            return ExceptionUtils.rethrow(e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }
}
