package io.crossdock.cluster.transport;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The records and enums that may travel, found by following fields, permitted subclasses and type arguments from a few
 * roots. Nothing else is ever built from another node's bytes. A type that is stored has a
 * fixed id, and any other is known by a hash of its name without its package.
 */
public final class Schema {
    /** One record or enum. */
    record Shape(
            int id,
            Class<?> type,
            List<java.lang.reflect.Method> fields,
            @Nullable Constructor<?> constructor) {}

    private static final Set<Class<?>> BUILT_IN = Set.of(
            Object.class,
            Void.class,
            Boolean.class,
            boolean.class,
            Short.class,
            short.class,
            Integer.class,
            int.class,
            Long.class,
            long.class,
            double.class,
            Double.class,
            String.class,
            byte[].class,
            long[].class,
            ByteBuffer.class,
            List.class,
            Set.class,
            Map.class,
            Optional.class,
            Message.class,
            Refusal.class,
            Topic.class);

    private final Map<Class<?>, Shape> byType = new HashMap<>();
    private final Map<Integer, Shape> byId = new HashMap<>();
    private final Set<Class<?>> visited = new HashSet<>(BUILT_IN);

    private final ToIntFunction<Class<?>> ids;

    public Schema(Class<?>... roots) {
        this(type -> name(type).hashCode(), roots);
    }

    Schema(ToIntFunction<Class<?>> ids, Class<?>... roots) {
        this.ids = ids;
        Arrays.stream(roots).forEach(this::visit);
    }

    private void visit(java.lang.reflect.Type type) {
        if (type instanceof ParameterizedType generic) {
            visit(generic.getRawType());
            Arrays.stream(generic.getActualTypeArguments()).forEach(this::visit);
        } else if (type instanceof Class<?> plain && visited.add(plain)) {
            if (plain.isRecord() || plain.isEnum()) {
                add(plain);
            } else if (plain.isSealed()) {
                Arrays.stream(plain.getPermittedSubclasses()).forEach(this::visit);
            } else {
                throw new IllegalArgumentException(plain + " cannot travel between nodes");
            }
            // A request names the type of its answer there.
            for (java.lang.reflect.Type parent : plain.getGenericInterfaces()) {
                if (parent instanceof ParameterizedType generic) {
                    Arrays.stream(generic.getActualTypeArguments()).forEach(this::visit);
                }
            }
        }
    }

    private void add(Class<?> type) {
        List<RecordComponent> fields = type.isRecord() ? List.of(type.getRecordComponents()) : List.of();
        Shape shape = new Shape(
                ids.applyAsInt(type),
                type,
                fields.stream().map(RecordComponent::getAccessor).toList(),
                type.isRecord() ? constructor(type, fields) : null);
        shape.fields().forEach(field -> field.setAccessible(true));
        byType.put(type, shape);
        if (byId.put(shape.id(), shape) != null) {
            throw new IllegalArgumentException("another name has the hash of " + name(type));
        }
        fields.forEach(field -> visit(field.getGenericType()));
    }

    private static Constructor<?> constructor(Class<?> type, List<RecordComponent> fields) {
        try {
            Constructor<?> canonical = type.getDeclaredConstructor(
                    fields.stream().map(RecordComponent::getType).toArray(Class<?>[]::new));
            canonical.setAccessible(true);
            return canonical;
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String name(Class<?> type) {
        return type.getName().substring(type.getName().lastIndexOf('.') + 1);
    }

    Shape of(Class<?> type) {
        return requireNonNull(byType.get(type), () -> type + " cannot travel between nodes");
    }

    Shape of(int id) {
        return requireNonNull(byId.get(id), "the other node sent a type that this one does not know");
    }

    /** The constants of each enum, and the names and types of each record's fields. A later release may only add to the end of each list. */
    public Map<String, List<String>> describe() {
        Map<String, List<String>> all = new TreeMap<>();
        byType.forEach((type, shape) -> all.put(
                name(type),
                type.isEnum()
                        ? Arrays.stream(type.getEnumConstants())
                                .map(Object::toString)
                                .toList()
                        : shape.fields().stream()
                                .map(field -> field.getName() + ":" + withoutPackages(field.getGenericReturnType()))
                                .toList()));
        return all;
    }

    private static String withoutPackages(java.lang.reflect.Type type) {
        return type.getTypeName().replaceAll("\\w+\\.| ", "");
    }
}
