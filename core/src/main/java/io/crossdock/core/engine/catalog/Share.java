package io.crossdock.core.engine.catalog;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.ShareSpec;
import io.crossdock.api.admin.TopicMapping;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A committed share, with the two namespaces that it joins. Two are equal only if they are the same object. */
public final class Share {
    public final ShareSpec spec;
    public final Catalog from;
    public final Catalog to;

    /** Null if it lends a queue or a log. */
    public final @Nullable TopicMapping topics;

    private final @Nullable Address lent;
    private final @Nullable Address alias;

    Share(ShareSpec spec, Catalog from, Catalog to) {
        this.spec = spec;
        this.from = from;
        this.to = to;
        topics = spec.isOfTopics() ? spec.topics() : null;
        lent = spec.isOfTopics() ? null : Address.parse(spec.address());
        alias = spec.isOfTopics() ? null : Address.parse(spec.as());
    }

    /** The queue or log, by its owner's name for it. */
    public Address lent() {
        return requireNonNull(lent);
    }

    /** The same, by its borrower's name for it. */
    public Address alias() {
        return requireNonNull(alias);
    }

    public boolean lends(String right) {
        return spec.rights().contains(right);
    }

    boolean isLoanOf(Address address) {
        return address.equals(lent);
    }

    /** The borrower sees neither the queue's subscriptions, nor what would make its own clients delete it. */
    @Nullable
    QueueDefinition borrowed(@Nullable QueueDefinition queue) {
        if (queue == null || queue.spec().kind() != QueueSpec.Kind.ORDINARY) {
            return null;
        }
        QueueSpec seen =
                QueueSpec.named(alias().name()).withSettings(queue.spec().settings());
        return new QueueDefinition(queue.id(), queue.shard(), queue.owner(), seen, queue.effective(), queue.policy());
    }

    /** A log has a home topic only in its own namespace. */
    @Nullable
    LogDefinition borrowed(@Nullable LogDefinition log) {
        if (log == null) {
            return null;
        }
        Settings settings = log.spec().settings().with(LogSettings.HOME_TOPIC, HomeTopic.OFF);
        return new LogDefinition(log.id(), log.shards(), log.owner(), new LogSpec(alias().name(), settings, List.of()));
    }
}
