package io.crossdock.jms.advisory;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Queues;
import io.crossdock.api.Reason;
import io.crossdock.api.Settings;
import io.crossdock.api.Topic;
import io.crossdock.jms.codec.JmsDestinations;
import io.crossdock.jms.codec.Outbound;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMessage;
import org.jspecify.annotations.Nullable;

/** Tells of new dead letters by browsing their queue twice a second, so its reader needs the right to receive from that. */
final class DeadLetterAdvisory {
    private static final long POLL_MILLIS = 500;
    private static final int PAGE = 100;

    private final AdvisoryConsumer consumer;
    private final Predicate<ActiveMQDestination> wanted;
    private final Queues queues;
    private final String letters;

    /** A browse goes by priority and then by age, so each priority has a last message, after which the new ones come. */
    private final Map<Integer, Long> lastByPriority = new HashMap<>();

    private long queueId = -1;
    private boolean caughtUp;
    private boolean closed;

    private DeadLetterAdvisory(AdvisoryConsumer consumer, Predicate<ActiveMQDestination> wanted, String letters) {
        this.consumer = consumer;
        this.wanted = wanted;
        this.letters = letters;
        queues = consumer.broker().queues();
    }

    /** With the name of one queue it reads that one's dead-letter queue, and otherwise the default one. */
    static Future<?> open(AdvisoryConsumer consumer, Predicate<ActiveMQDestination> wanted, @Nullable String queue) {
        QueueSpec spec = queue == null ? null : consumer.broker().queues().find(queue);
        Settings settings = spec == null
                ? Settings.NONE
                : spec.settings().over(consumer.broker().queues().inherited(spec.name()));
        DeadLetterAdvisory advisory =
                new DeadLetterAdvisory(consumer, wanted, settings.get(QueueSettings.DEAD_LETTER_QUEUE));
        consumer.onClose(() -> advisory.closed = true);
        return advisory.read(-1).onSuccess(read -> {
            advisory.caughtUp = true;
            advisory.readLater();
        });
    }

    private void readLater() {
        consumer.broker().loop().schedule(POLL_MILLIS, () -> {
            if (!closed) {
                read(-1).onComplete(read -> readLater());
            }
        });
    }

    private Future<Void> read(long afterId) {
        return Futures.unless(
                        Reason.NOT_FOUND,
                        queues.browse(letters, afterId, PAGE, null),
                        () -> Future.succeededFuture(List.of()))
                .compose(page -> {
                    page.forEach(this::note);
                    return page.isEmpty() || closed
                            ? Futures.done()
                            : read(requireNonNull(lastByPriority.get(
                                    page.get(page.size() - 1).message().priority())));
                });
    }

    private void note(QueuedMessage found) {
        if (found.queueId() != queueId) {
            queueId = found.queueId();
            lastByPriority.clear();
        }
        Message letter = found.message();
        if (found.id() <= lastByPriority.getOrDefault(letter.priority(), -1L)) {
            return;
        }
        lastByPriority.put(letter.priority(), found.id());
        String origin = letter.annotations().stream()
                .filter(property -> property.name().equals("deadLetterQueue"))
                .map(Property::text)
                .findFirst()
                .orElse("");
        if (caughtUp && !origin.isEmpty()) {
            boolean subscription = origin.startsWith(QueueSpec.RESERVED_PREFIX) && letter.address() instanceof Topic;
            ActiveMQDestination from = JmsDestinations.of(subscription ? letter.address() : new Address.Queue(origin));
            if (wanted.test(from)) {
                Futures.logFailure(Futures.attempt(() -> tell(from, found)), "tell of a dead letter");
            }
        }
    }

    /** As in ActiveMQ, the advisory holds the message without its body, and misspells the name of its id. */
    private Future<Void> tell(ActiveMQDestination from, QueuedMessage found) {
        ActiveMQMessage message = Outbound.build(
                consumer.peer().shared().format(),
                found.message(),
                new Outbound.Place("ID:crossdock-dead-letter", -1, found.id()),
                from);
        message.setContent(null);
        consumer.tell(
                "MessageDLQd" + (from.isQueue() ? ".Queue." : ".Topic.") + from.getPhysicalName(),
                message,
                "orignalMessageId",
                message.getMessageId().toString());
        return Futures.done();
    }
}
