package io.crossdock.core.broker.session;

import io.crossdock.api.Address;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.TypedNames;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.core.engine.catalog.Catalog;

/** Keeps a new queue from getting a name that is a typing mistake, or that would hide something else. */
public record NewNames(Catalog catalog) {
    /** A queue with an attribute was declared by a client's own protocol, so its name is taken as it stands. */
    public void checkDefined(QueueSpec queue) {
        checkNotGenerated(queue.name());
        if (queue.kind() == QueueSpec.Kind.ORDINARY && queue.attribute().isEmpty()) {
            TypedNames.checkQueue(queue.name());
        }
    }

    private static void checkNotGenerated(String queue) {
        if (GeneratedName.matches(queue)) {
            throw Refusal.invalid(
                    Text.quote(queue) + " has the form of the names that the broker gives to temporary queues");
        }
    }

    void checkFirstUse(String queue) {
        TypedNames.checkQueue(queue);
        catalog.checkNoStream(queue);
        if (queue.equals(ActiveMqNames.DEAD_LETTERS)) {
            throw Refusal.conflict(
                    "a queue " + Text.quote(queue) + " would hide the dead letters from JMS clients; use "
                            + QueueSettings.DEAD_LETTER_QUEUE.defaultValue() + ", or define it first");
        }
    }

    /** The first dead letter would create this queue, so its name is checked now. */
    public void checkDeadLetterQueue(Settings settings) {
        String target = settings.get(QueueSettings.DEAD_LETTER_QUEUE);
        if (settings.has(QueueSettings.DEAD_LETTER_QUEUE) && !target.isEmpty()) {
            checkOwn(target);
        }
        if (settings.has(QueueSettings.DEAD_LETTER_QUEUE) && !target.isEmpty() && catalog.queue(target) == null) {
            try {
                TypedNames.checkQueue(target);
                checkNotGenerated(target);
                catalog.checkNoStream(target);
            } catch (Refusal refusal) {
                throw refusal.within(QueueSettings.DEAD_LETTER_QUEUE.key());
            }
        }
    }

    /** A move stays within one namespace, since it would pass by the schemas and the quota of another. */
    public void checkOwn(String target) {
        if (catalog.loan(new Address.Queue(target)) != null) {
            throw Refusal.invalid(Text.quote(target) + " is lent by a share, and takes only what is sent to it");
        }
    }
}
