package io.crossdock.amqp.v10.address;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.RabbitAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says what an address means on this broker now. {@link Addresses} reads the spelling; this adds what depends on which queues and
 * streams exist. A name that means more than a queue to ActiveMQ or Artemis is taken as it stands only if there is such a queue, or in
 * the {@code /queues/} form.
 */
public record Termini(Session broker) {
    /**
     * Where a sender's messages go: to all of the parts or to none.
     *
     * @param keyFromSubject whether each message's subject completes the address
     * @param throughExchange whether a message that reaches nothing is released
     */
    public record Target(List<Address> parts, boolean keyFromSubject, boolean throughExchange) {}

    private static final Pattern SCHEME = Pattern.compile("[a-zA-Z][a-zA-Z0-9+-]*://");
    private static final Pattern LATER_SCHEME = Pattern.compile(",\\s*(queue|topic)://");
    private static final Pattern COMMA = Pattern.compile("(?<!\\\\),");
    private static final int MAX_PARTS = 1_000;

    public Target target(String address, boolean markedAsTopic) {
        RabbitAddress rabbit = RabbitAddress.parse(address);
        if (rabbit != null && rabbit.exchange() != null) {
            return new Target(List.of(rabbit.address()), rabbit.key().isEmpty(), true);
        }
        if (Addresses.namesExchange(address)) {
            return new Target(List.of(Addresses.target(address, markedAsTopic)), false, true);
        }
        List<Address> parts = new ArrayList<>(1);
        for (Addresses.Node node : nodes(address, markedAsTopic)) {
            if (node.kind() == Addresses.Kind.QUEUE_PATTERN) {
                throw Refusal.invalid("cannot send to " + Text.quote(node.name()) + ", which has a wildcard");
            }
            // By the default exchange, so that a send never makes a plain log in place of a stream that has been
            // deleted.
            parts.add(
                    node.kind() == Addresses.Kind.STREAM
                            ? new Address.Exchange(ExchangeSpec.BY_NAME, node.name())
                            : Addresses.target(node));
        }
        return new Target(parts, false, parts.get(0) instanceof Address.Exchange);
    }

    /** More than one for a composite, such as {@code a,b,topic://c}. */
    public List<Addresses.Node> nodes(String address, boolean markedAsTopic) {
        RabbitAddress rabbit = RabbitAddress.parse(address);
        if (rabbit != null) {
            Addresses.Node node = queueOrStream(rabbit.key());
            if (!rabbit.creates() && node.kind() == Addresses.Kind.QUEUE && !exists(node)) {
                throw Refusal.notFound("there is no queue " + Text.quote(node.name()));
            }
            return List.of(node);
        }
        Addresses.Node whole = Addresses.node(address, markedAsTopic);
        if (Addresses.isVerbatim(address)) {
            return List.of(whole.kind() == Addresses.Kind.QUEUE ? queueOrStream(whole.name()) : whole);
        }
        // ActiveMQ's topics have dots, so a comma among slashes is an ordinary character. So is one in a log's options.
        boolean composite = switch (whole.kind()) {
            case QUEUE -> whole.name().indexOf(',') >= 0 && !exists(whole);
            case TOPIC ->
                whole.name().indexOf('/') < 0
                        ? COMMA.matcher(address).find()
                        : LATER_SCHEME.matcher(address).find();
            default -> false;
        };
        if (!composite) {
            return List.of(resolve(whole));
        }
        String[] parts = COMMA.split(address, MAX_PARTS + 1);
        if (parts.length > MAX_PARTS) {
            throw Refusal.invalid("a composite address can have " + MAX_PARTS + " parts");
        }
        return Stream.of(parts)
                .map(String::strip)
                .map(part -> resolve(Addresses.node(part, whole.kind() == Addresses.Kind.TOPIC)))
                .distinct()
                .toList();
    }

    private Addresses.Node resolve(Addresses.Node node) {
        String name = node.name();
        if (node.kind() == Addresses.Kind.LOG || (node.kind() == Addresses.Kind.QUEUE && exists(node))) {
            return node;
        }
        if (ActiveMqNames.isService(name) || name.startsWith("ActiveMQ.Advisory.")) {
            throw Refusal.unsupported(
                    Text.quote(name) + " is a service of ActiveMQ's that is not served here; use the REST API");
        }
        String foreign = node.kind() == Addresses.Kind.QUEUE
                ? foreignForm(name)
                : SCHEME.matcher(name).lookingAt() ? "has an unknown scheme" : null;
        if (foreign != null) {
            throw Refusal.invalid("the address " + Text.quote(name) + " " + foreign
                    + "; use NAME, queue://NAME, topic://A/B, log://NAME, /queues/NAME or /exchanges/NAME/KEY");
        }
        if (node.kind() == Addresses.Kind.TOPIC) {
            return node;
        }
        return ActiveMqNames.queuePattern(name) != null && !ActiveMqNames.isVirtualTopicQueue(name)
                ? new Addresses.Node(Addresses.Kind.QUEUE_PATTERN, name)
                : queueOrStream(ActiveMqNames.queue(name, broker.queues()));
    }

    /** Why a name is some other broker's address, or null. */
    private static @Nullable String foreignForm(String name) {
        if (name.startsWith("/") || SCHEME.matcher(name).lookingAt()) {
            return "has an unknown form";
        }
        if (name.contains("::")) {
            return "is one of Artemis's fully qualified queue names";
        }
        if (name.contains("?") || name.matches("(?s).*;\\s*\\{.*")) {
            return "has options, which are not read";
        }
        return name.matches("(?s)amq\\.(direct|fanout|topic|headers|match)(/.*)?")
                ? "names an exchange as Qpid's brokers do"
                : null;
    }

    private Addresses.Node queueOrStream(String name) {
        LogSpec log = broker.queues().find(name) == null ? broker.logs().find(name) : null;
        return new Addresses.Node(log != null && log.isStream() ? Addresses.Kind.STREAM : Addresses.Kind.QUEUE, name);
    }

    private boolean exists(Addresses.Node queue) {
        return broker.queues().find(queue.name()) != null;
    }
}
