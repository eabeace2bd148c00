package io.crossdock.core.broker.schema;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.TypedNames;
import io.vertx.core.Future;
import java.util.List;

/** The kind of resource that {@link Schemas} enforces. */
public final class SchemaKind implements ResourceKind {
    static final String NAME = "schemas";

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public List<Setting<?>> settings() {
        return SchemaRule.GROUP.all();
    }

    @Override
    public void check(String name, Settings settings) {
        if (settings.get(SchemaRule.SCHEMA).isBlank()) {
            throw Refusal.invalid("schema: it is required");
        }
        new SchemaRule(name, settings).compiled();
        TypedNames.checkAddress(settings.get(SchemaRule.ADDRESS));
        TypedNames.checkQueue(settings.get(SchemaRule.DEAD_LETTER_QUEUE));
    }

    /** A rule that refuses needs the dead-letter queue too, for records that a log publishes after storing them. */
    @Override
    public Future<?> prepare(Session session, String name, Settings settings) {
        return session.queues().declare(QueueSpec.named(settings.get(SchemaRule.DEAD_LETTER_QUEUE)));
    }

    @Override
    public boolean opensConnections() {
        return false;
    }
}
