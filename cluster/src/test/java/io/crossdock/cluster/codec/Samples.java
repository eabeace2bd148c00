package io.crossdock.cluster.codec;

import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Makes a value of any type that travels. Its fields all differ, so that two which are swapped show. */
public final class Samples {
    private int last;

    public Object of(Type type) {
        if (type instanceof ParameterizedType generic) {
            Type raw = generic.getRawType();
            Type[] arguments = generic.getActualTypeArguments();
            if (raw.equals(List.class) || raw.equals(Set.class)) {
                return raw.equals(List.class) ? List.of(of(arguments[0])) : Set.of(of(arguments[0]));
            } else if (raw.equals(Optional.class)) {
                return Optional.of(of(arguments[0]));
            }
            return raw.equals(Map.class) ? Map.of(of(arguments[0]), of(arguments[1])) : of(raw);
        }
        Class<?> plain = (Class<?>) type;
        if (plain.isRecord()) {
            return record(plain);
        } else if (plain.equals(QueueSpec.Kind.class)) {
            // An ordinary queue can have only one scope.
            return QueueSpec.Kind.SUBSCRIPTION;
        } else if (plain.isEnum()) {
            return plain.getEnumConstants()[++last % plain.getEnumConstants().length];
        }
        return plain.isSealed() ? of(plain.getPermittedSubclasses()[0]) : builtIn(plain.getSimpleName(), ++last);
    }

    private Object record(Class<?> type) {
        RecordComponent[] fields = type.getRecordComponents();
        try {
            Constructor<?> canonical = type.getDeclaredConstructor(
                    Arrays.stream(fields).map(RecordComponent::getType).toArray(Class<?>[]::new));
            return canonical.newInstance(Arrays.stream(fields)
                    .map(field -> of(field.getGenericType()))
                    .toArray());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot make a " + type, e);
        }
    }

    private static Object builtIn(String name, int n) {
        return switch (name) {
            case "boolean", "Boolean" -> n % 2 == 0;
            case "short", "Short" -> (short) -n;
            case "int", "Integer" -> n;
            case "long", "Long" -> n + (1L << 40);
            case "double", "Double" -> n / 4.0;
            case "String", "Object" -> "größe" + n;
            case "byte[]" -> new byte[] {(byte) n};
            case "long[]" -> new long[] {n, -n};
            case "ByteBuffer" -> ByteBuffer.wrap(new byte[] {(byte) n});
            case "Topic" -> Topic.of("t" + n);
            case "Refusal" -> Refusal.busy("why" + n);
            case "Message" ->
                Message.to(Topic.of("t"), Content.text("body" + n))
                        .timestampMillis(n)
                        .build();
            default -> throw new IllegalArgumentException(name + " cannot travel between nodes");
        };
    }
}
