package io.crossdock.stomp.session;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Futures;
import io.crossdock.api.LogSpec;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.JmsTemporaries;
import io.crossdock.stomp.codec.Frame;
import io.crossdock.stomp.message.Destination;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Says what a destination means to one connection now, and makes the queues that it is the first to name. */
final class Addresses {
    /** RabbitMQ's arguments of a queue, with the unit of each. */
    private static final Map<String, Map.Entry<Setting<?>, String>> ARGUMENTS = Map.of(
            "x-message-ttl", Map.entry(QueueSettings.MESSAGE_TTL, "ms"),
            "x-expires", Map.entry(QueueSettings.EXPIRES_AFTER, "ms"),
            "x-max-length", Map.entry(QueueSettings.MAX_MESSAGES, ""),
            "x-max-length-bytes", Map.entry(QueueSettings.MAX_BYTES, ""),
            "x-max-priority", Map.entry(QueueSettings.MAX_PRIORITY, ""),
            "x-dead-letter-exchange", Map.entry(QueueSettings.DEAD_LETTER_EXCHANGE, ""),
            "x-dead-letter-routing-key", Map.entry(QueueSettings.DEAD_LETTER_KEY, ""));

    private final Session broker;
    private final JmsTemporaries temporaries;
    private final Map<Destination, Address> own = new HashMap<>();
    private String lastHeader = "";
    private List<Destination> lastParts = List.of();

    Addresses(Session broker) {
        this.broker = broker;
        temporaries = new JmsTemporaries(broker);
    }

    List<Destination> parts(String header) {
        if (lastParts.isEmpty() || !header.equals(lastHeader)) {
            lastParts = Destination.parse(header);
            lastHeader = header;
        }
        return lastParts;
    }

    /** Call it before {@link #address} for the frame's destination. */
    Future<?> prepare(Frame frame) {
        List<Destination> parts = parts(frame.required("destination"));
        Destination first = parts.get(0);
        if (first.isOwn() && !own.containsKey(first)) {
            return temporaries
                    .create(first.kind() == Destination.Kind.OWN_TOPIC)
                    .onSuccess(made -> own.put(first, made));
        }
        if (parts.size() > 1
                || first.kind() != Destination.Kind.QUEUE
                || broker.queues().find(first.name()) != null) {
            return Futures.done();
        }
        Settings settings = settings(frame);
        return settings.values().isEmpty()
                ? Futures.done()
                : broker.queues().declare(QueueSpec.named(first.name()).withSettings(settings));
    }

    /** A limit drops the oldest message, as it does in RabbitMQ. */
    static Settings settings(Frame frame) {
        Map<String, String> values = new HashMap<>();
        ARGUMENTS.forEach((header, setting) -> {
            String value = frame.header(header);
            if (value != null) {
                values.put(setting.getKey().key(), value + setting.getValue());
            }
        });
        if ("".equals(frame.header("x-dead-letter-exchange"))) {
            values.put(QueueSettings.DEAD_LETTER_EXCHANGE.key(), ExchangeSpec.BY_NAME);
        }
        Settings settings = Settings.parse(values, QueueSettings.all());
        if (frame.header("x-dead-letter-exchange") != null) {
            settings = settings.with(QueueSettings.DEAD_LETTER_EXPIRED, true);
        }
        return frame.header("x-max-length", "x-max-length-bytes") == null
                ? settings
                : settings.with(
                        QueueSettings.OVERFLOW,
                        frame.header("x-dead-letter-exchange") == null
                                ? QueueSettings.Overflow.DROP_OLDEST
                                : QueueSettings.Overflow.DEAD_LETTER);
    }

    List<Address> targets(String header) {
        List<Destination> parts = parts(header);
        List<Address> targets = new ArrayList<>(parts.size());
        for (Destination part : parts) {
            if (pattern(part) != null) {
                throw Refusal.invalid("cannot send to " + Text.quote(part.toString()) + ", which has a wildcard");
            }
            Address address = address(part);
            temporaries.checkExists(address);
            // By the default exchange, so that a send never makes a plain log in place of a stream that has been
            // deleted.
            targets.add(isStream(address) ? new Address.Exchange(ExchangeSpec.BY_NAME, address.name()) : address);
        }
        return targets;
    }

    /** Null unless it is a name with ActiveMQ's wildcards, and no queue has that very name. */
    @Nullable
    Predicate<String> pattern(Destination part) {
        return part.kind() == Destination.Kind.QUEUE
                        && broker.queues().find(part.name()) == null
                        && !ActiveMqNames.isVirtualTopicQueue(part.name())
                ? ActiveMqNames.queuePattern(part.name())
                : null;
    }

    Address address(Destination part) {
        Address address = part.isOwn() ? own.get(part) : part.address();
        if (address == null) {
            throw Refusal.invalid(Text.quote(part.toString()) + " cannot be part of a composite destination");
        }
        if (part.kind() == Destination.Kind.EXISTING_QUEUE
                && broker.queues().find(part.name()) == null
                && !isStream(address)) {
            throw Refusal.notFound("there is no queue " + Text.quote(part.name()));
        }
        return part.kind() == Destination.Kind.QUEUE
                ? new Address.Queue(ActiveMqNames.queue(part.name(), broker.queues()))
                : address;
    }

    boolean isStream(Address address) {
        LogSpec log = address instanceof Address.Queue && broker.queues().find(address.name()) == null
                ? broker.logs().find(address.name())
                : null;
        return log != null && log.isStream();
    }

    /** RabbitMQ's clients also give the bare name of a queue. */
    @Nullable
    Address replyAddress(@Nullable String header) {
        if (header == null || header.isEmpty()) {
            return null;
        }
        return header.startsWith("/") ? address(Destination.parse(header).get(0)) : new Address.Queue(header);
    }

    void checkMaySubscribe(Address topic) {
        temporaries.checkMaySubscribe(topic.name());
    }
}
