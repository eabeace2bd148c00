package io.crossdock.amqp.v091.topology;

import io.crossdock.amqp.v091.codec.Arguments;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.ExchangeSpec.Matching;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.vertx.core.Future;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Declares, deletes and binds exchanges. */
public record ExchangeMethods(Session session, VirtualHost host) {
    private static final String DELAYED = "x-delayed-message";
    private static final String DELAYED_TYPE = "x-delayed-type";
    private static final String ALTERNATE = "alternate-exchange";
    private static final Map<String, Matching> TYPES = Map.of(
            "direct",
            Matching.EXACT,
            "fanout",
            Matching.ALL,
            "topic",
            Matching.TOPIC,
            "headers",
            Matching.HEADERS,
            "x-consistent-hash",
            Matching.HASH);

    /** Stands in for the declaration of a standard exchange. */
    private static final Declaration STANDARD = new Declaration(true, false, new byte[0]);

    public static ExchangeSpec require(Session session, VirtualHost host, String name) {
        ExchangeSpec exchange = session.exchanges().find(VirtualHost.coreName(name));
        if (exchange == null) {
            throw ReplyCode.NOT_FOUND.error("no " + host.describe("exchange", name));
        }
        return exchange;
    }

    /** Whether it honours {@code x-delay}. */
    public static boolean delays(@Nullable ExchangeSpec exchange) {
        return exchange != null && declaration(exchange).arguments().containsKey(DELAYED_TYPE);
    }

    public static Declaration declaration(ExchangeSpec exchange) {
        return Objects.requireNonNullElse(Declaration.parse(exchange.attribute()), STANDARD);
    }

    public static String notDefault(String exchange) {
        if (exchange.isEmpty() || exchange.equals(ExchangeSpec.BY_NAME)) {
            throw ReplyCode.ACCESS_REFUSED.error("operation not permitted on the default exchange");
        }
        return exchange;
    }

    private static void requireUnreserved(String exchange) {
        if (exchange.startsWith("amq.")) {
            throw ReplyCode.ACCESS_REFUSED.error(
                    "exchange name " + Text.quote(exchange) + " contains reserved prefix 'amq.*'");
        }
    }

    public Future<?> declare(Method method) {
        String name = notDefault(method.name("exchange"));
        if (method.flag("passive")) {
            return Future.succeededFuture(require(session, host, name));
        }
        ExchangeSpec spec = spec(host, name, method.text("type"), method.flag("internal"), Declaration.of(method));
        ExchangeSpec current = session.exchanges().find(spec.name());
        if (current == null) {
            requireUnreserved(name);
            return session.exchanges()
                    .declare(spec)
                    .compose(created ->
                            created ? Future.succeededFuture() : declare(method).mapEmpty());
        }
        String what = host.describe("exchange", name);
        Declaration.requireSame("type", typeOf(spec), typeOf(current), what);
        Declaration.requireSame("internal", spec.internal(), current.internal(), what);
        Declaration.of(method).requireEquivalent(declaration(current), List.of(ALTERNATE, DELAYED_TYPE), what);
        return Future.succeededFuture();
    }

    public static ExchangeSpec spec(
            VirtualHost host, String name, String type, boolean internal, Declaration declared) {
        Arguments arguments = new Arguments(declared.arguments());
        String alternate = arguments.text(ALTERNATE);
        return new ExchangeSpec(
                VirtualHost.coreName(name),
                matching(type, arguments),
                host.mounts().get(VirtualHost.coreName(name)),
                alternate == null ? null : VirtualHost.coreName(alternate),
                internal,
                declared.autoDelete(),
                declared.attribute(),
                matching(type, arguments) == Matching.HASH ? hashed(arguments) : "");
    }

    private static String hashed(Arguments arguments) {
        String header = arguments.text("hash-header");
        if (arguments.text("hash-property") == null) {
            return header == null ? "" : ExchangeSpec.HEADER + header;
        } else if (header != null) {
            throw arguments.invalid("hash-property", "left out if there is a hash-header");
        }
        return arguments.choice("hash-property", ExchangeSpec.FIELDS.toArray(String[]::new));
    }

    /** The type that it was declared with. */
    public static String declaredType(ExchangeSpec exchange) {
        return delays(exchange) ? DELAYED : exchange.matching() == Matching.NAME ? "direct" : typeOf(exchange);
    }

    private static Matching matching(String type, Arguments arguments) {
        Matching matching = TYPES.get(type.equals(DELAYED) ? String.valueOf(arguments.text(DELAYED_TYPE)) : type);
        if (matching == null) {
            throw type.equals(DELAYED)
                    ? arguments.invalid(DELAYED_TYPE, "direct, fanout, topic or headers")
                    : ReplyCode.COMMAND_INVALID.error("unknown exchange type " + Text.quote(type)
                            + "; use direct, fanout, topic, headers, x-consistent-hash or " + DELAYED);
        }
        return matching;
    }

    public static String typeOf(ExchangeSpec exchange) {
        return TYPES.keySet().stream()
                .filter(type -> TYPES.get(type) == exchange.matching())
                .findAny()
                .orElse("");
    }

    public Future<?> delete(Method method) {
        String name = notDefault(method.name("exchange"));
        requireUnreserved(name);
        return session.exchanges().delete(VirtualHost.coreName(name), method.flag("ifUnused"));
    }

    public Future<?> bindExchange(Method method, boolean present) {
        String destination = notDefault(method.name("destination"));
        if (present) {
            require(session, host, destination);
        }
        return bind(method, Address.Exchange.named(VirtualHost.coreName(destination)), method.text("key"), present);
    }

    public Future<?> bind(Method method, Address destination, String key, boolean present) {
        String exchange = notDefault(method.name("exchange"));
        ExchangeSpec source =
                present ? require(session, host, exchange) : session.exchanges().find(VirtualHost.coreName(exchange));
        if (source == null) {
            return Future.succeededFuture();
        }
        ExchangeBinding binding = binding(source, destination, key, method.table("arguments"));
        return present ? session.exchanges().bind(binding) : session.exchanges().unbind(binding);
    }

    /** What the binding was made with. */
    public static Map<String, @Nullable Object> arguments(ExchangeBinding binding) {
        return FieldTable.decode(Base64.getDecoder().decode(binding.attribute()));
    }

    public static ExchangeBinding binding(
            ExchangeSpec source, Address destination, String key, Map<String, @Nullable Object> given) {
        if (source.matching() == Matching.HASH && !key.matches("0*[1-9]\\d{0,5}")) {
            throw ReplyCode.PRECONDITION_FAILED.error("the binding key " + Text.quote(key)
                    + " must be an integer from 1 to 999999, which is the binding's weight");
        }
        Map<String, @Nullable Object> arguments = new TreeMap<>(given);
        String identity = Base64.getEncoder().encodeToString(FieldTable.encode(arguments));
        boolean byHeaders = source.matching() == Matching.HEADERS;
        String match = byHeaders
                ? new Arguments(arguments).choice("x-match", "all", "any", "all-with-x", "any-with-x")
                : "all";
        arguments
                .keySet()
                .removeIf(name ->
                        !byHeaders || name.equals("x-match") || (name.startsWith("x-") && !match.endsWith("-x")));
        return new ExchangeBinding(source.name(), destination, key, arguments, match.startsWith("any"), identity);
    }
}
