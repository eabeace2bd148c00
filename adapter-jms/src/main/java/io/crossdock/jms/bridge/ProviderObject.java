package io.crossdock.jms.bridge;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An object of a JMS provider. It is called by name through its JMS interfaces, which may be those of {@code jakarta.jms} or
 * of {@code javax.jms}, and belong to the provider's class loader either way.
 */
record ProviderObject(Object target) {
    private static final ClassValue<Map<String, List<Method>>> METHODS = new ClassValue<>() {
        @Override
        protected Map<String, List<Method>> computeValue(Class<?> type) {
            return interfaces(type)
                    .flatMap(api -> Stream.of(api.getMethods()))
                    .distinct()
                    .collect(Collectors.groupingBy(Method::getName));
        }
    };

    private static Stream<Class<?>> interfaces(@Nullable Class<?> type) {
        if (type == null) {
            return Stream.empty();
        }
        Stream<Class<?>> inherited = Stream.concat(
                interfaces(type.getSuperclass()),
                Stream.of(type.getInterfaces()).flatMap(ProviderObject::interfaces));
        return type.isInterface() && type.getName().matches("(jakarta|javax)\\.jms\\.\\w+")
                ? Stream.concat(Stream.of(type), inherited)
                : inherited;
    }

    boolean has(String method) {
        return METHODS.get(target.getClass()).containsKey(method);
    }

    /** Throws what the provider throws. */
    @Nullable
    Object call(String name, @Nullable Object... arguments) throws Exception {
        Object[] plain = Stream.of(arguments)
                .map(argument -> argument instanceof ProviderObject wrapped ? wrapped.target() : argument)
                .toArray();
        for (Method method : METHODS.get(target.getClass()).getOrDefault(name, List.of())) {
            if (takes(method, plain)) {
                try {
                    return method.invoke(target, plain);
                } catch (InvocationTargetException e) {
                    throw e.getCause() instanceof Exception thrown ? thrown : e;
                }
            }
        }
        throw new NoSuchMethodException(target.getClass().getName() + " is not a JMS object that has " + name);
    }

    ProviderObject make(String name, @Nullable Object... arguments) throws Exception {
        return new ProviderObject(requireNonNull(call(name, arguments)));
    }

    long number(String name) throws Exception {
        return ((Number) requireNonNull(call(name))).longValue();
    }

    private static boolean takes(Method method, Object[] arguments) {
        Class<?>[] types = method.getParameterTypes();
        return types.length == arguments.length
                && IntStream.range(0, types.length)
                        .allMatch(i ->
                                types[i].isPrimitive() || arguments[i] == null || types[i].isInstance(arguments[i]));
    }
}
