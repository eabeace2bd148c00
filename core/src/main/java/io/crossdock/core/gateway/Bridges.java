package io.crossdock.core.gateway;

import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.Job;
import io.crossdock.api.LogGroups;
import io.crossdock.api.LogSpec;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The kind of resource that moves messages to or from another broker, through whichever connector serves its URL. */
public final class Bridges implements ResourceKind {
    private final Map<String, Connector> connectors = new TreeMap<>();

    public Bridges(List<Connector> all) {
        all.forEach(connector -> connector.schemes().forEach(scheme -> connectors.put(scheme, connector)));
    }

    @Override
    public String name() {
        return "bridges";
    }

    @Override
    public List<Setting<?>> settings() {
        return BridgeSpec.GROUP.all();
    }

    @Override
    public String mapField() {
        return "options";
    }

    /** Only a running bridge needs the site's id. */
    private BridgeSpec spec(String name, Settings settings) {
        return BridgeSpec.of("", name, settings, mapIn(settings));
    }

    @Override
    public void check(String name, Settings settings) {
        BridgeSpec spec = spec(name, settings);
        connector(spec).check(spec.target());
    }

    private Connector connector(BridgeSpec spec) {
        Connector connector = connectors.get(spec.target().url().getScheme());
        if (connector == null) {
            throw Refusal.invalid("url: its scheme must be one of " + String.join(", ", connectors.keySet()));
        }
        return connector;
    }

    @Override
    public Future<?> prepare(Session session, String name, Settings settings) {
        BridgeSpec spec = spec(name, settings);
        if (spec.selector() != null) {
            session.checkSelector(spec.selector());
        }
        boolean outbound = !spec.target().inbound();
        if (spec.isTopic()) {
            return outbound
                    ? session.queues()
                            .define(QueueSpec.named(spec.backlogQueue())
                                    .withKind(QueueSpec.Kind.SUBSCRIPTION)
                                    .with(QueueSettings.MAX_PRIORITY, 0)
                                    .withSubscriptions(List.of(Subscription.of(spec.filter(), spec.selector()))))
                    : Future.succeededFuture();
        }
        Address local = Address.parse(spec.local());
        if (local instanceof Address.Log) {
            return session.logs()
                    .declare(LogSpec.named(local.name()))
                    .compose(made ->
                            outbound ? session.groups().declare(OutboundBridge.query(spec)) : Future.succeededFuture());
        }
        return session.queues().find(local.name()) != null
                ? Future.succeededFuture()
                : session.queues().declare(QueueSpec.named(local.name()));
    }

    /** By name, since an earlier definition of the bridge may have had another source. */
    @Override
    public Future<?> remove(Session session, String name, Settings settings) {
        BridgeSpec spec = spec(name, settings);
        List<Future<?>> removals = new ArrayList<>();
        if (session.queues().find(spec.backlogQueue()) != null) {
            removals.add(session.queues().delete(spec.backlogQueue()));
        }
        for (LogSpec log : session.logs().list()) {
            if (session.queues().find(LogGroups.queueName(log.name(), spec.group())) != null) {
                removals.add(session.groups().delete(log.name(), spec.group()));
            }
        }
        removals.add(session.state().write(List.of(StateChange.clear(name))));
        return Future.join(removals);
    }

    @Override
    public Optional<Job> newJob(String name, Settings settings, Job.Context context) {
        if (settings.get(BridgeSpec.PAUSED)) {
            return Optional.empty();
        }
        BridgeSpec spec = BridgeSpec.of(context.siteId(), name, settings, mapIn(settings));
        return Optional.of(
                spec.target().inbound()
                        ? new InboundBridge(spec, connector(spec), context)
                        : new OutboundBridge(spec, connector(spec), context));
    }
}
