package io.crossdock.core.broker.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.Job;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.TypedNames;
import io.crossdock.api.kit.Trust;
import io.crossdock.core.engine.catalog.ResourceCatalog;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The kind of resource that moves messages to or from another broker, through whichever connector serves its URL. */
public final class Bridges implements ResourceKind {
    public static final String KIND = "bridges";

    private final Map<String, Connector> connectors = new TreeMap<>();

    public Bridges(List<Connector> all) {
        all.forEach(connector -> connector.schemes().forEach(scheme -> connectors.put(scheme, connector)));
    }

    @Override
    public String name() {
        return KIND;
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
        checkTyped(BridgeSpec.LOCAL, settings.get(BridgeSpec.LOCAL));
        // Other brokers also separate a topic's levels by dots.
        String remote = settings.get(BridgeSpec.REMOTE);
        checkTyped(BridgeSpec.REMOTE, remote.startsWith("topic://") ? remote.replace('.', '/') : remote);
        BridgeSpec spec = spec(name, settings);
        connector(spec).check(spec.target());
        if (settings.get(BridgeSpec.MIRROR)
                && (connector(spec).mirroring() == null
                        || !spec.target().inbound()
                        || spec.isTopic()
                        || spec.isQueue())) {
            throw Refusal.invalid("mirror: it takes a Kafka url, the direction in, and log://NAME as local");
        }
        String scheme = spec.target().url().getScheme();
        Trust.check(spec.target().trust(), scheme, !connectors.containsKey(scheme + "s"));
    }

    private static void checkTyped(Setting<String> field, String address) {
        try {
            TypedNames.checkAddress(address);
        } catch (Refusal slip) {
            throw slip.within(field.key());
        }
    }

    private Connector connector(BridgeSpec spec) {
        Connector connector = connectors.get(spec.target().url().getScheme());
        if (connector == null) {
            throw Refusal.invalid("url: its scheme must be one of " + String.join(", ", connectors.keySet()));
        }
        return connector;
    }

    @Override
    public @Nullable String sourceQueue(String name, Settings settings) {
        return settings.get(BridgeSpec.DIRECTION) == BridgeSpec.Direction.OUT
                ? spec(name, settings).sourceQueue()
                : null;
    }

    @Override
    public Future<?> prepare(Session system, String name, Settings settings) {
        BridgeSpec spec = spec(name, settings);
        if (spec.selector() != null) {
            system.checkSelector(spec.selector());
        }
        BridgeBacklog backlog = new BridgeBacklog(system, spec);
        return settings.get(BridgeSpec.MIRROR) ? backlog.prepareMirror() : backlog.prepare();
    }

    @Override
    public Future<?> remove(Session system, String name, Settings settings) {
        return Future.join(new BridgeBacklog(system, spec(name, settings)).delete(), InboundStore.forget(system, name));
    }

    /** An inbound bridge keeps its position at the source too, so that it resumes there if it returns to the file. */
    @Override
    public Future<?> retire(Session system, String name, Settings settings) {
        return new BridgeBacklog(system, spec(name, settings)).retire();
    }

    @Override
    public Optional<Job> newJob(String name, Settings settings, Job.Context context) {
        if (settings.get(BridgeSpec.PAUSED)) {
            return Optional.empty();
        }
        BridgeSpec spec = BridgeSpec.of(context.siteId(), name, settings, mapIn(settings));
        if (settings.get(BridgeSpec.MIRROR)) {
            return Optional.of(requireNonNull(connector(spec).mirroring())
                    .newJob(spec.target(), Address.parse(spec.local()).name(), spec.skipGapAt(), context));
        }
        return Optional.of(
                spec.target().inbound()
                        ? new InboundBridge(spec, connector(spec), context)
                        : new OutboundBridge(spec, connector(spec), context));
    }

    /** The name of the bridge that mirrors into this log, or null. */
    public static @Nullable String mirrorOf(ResourceCatalog resources, String log) {
        return resources.all(KIND).entrySet().stream()
                .filter(bridge -> bridge.getValue().get(BridgeSpec.MIRROR)
                        && bridge.getValue().get(BridgeSpec.LOCAL).equals("log://" + log))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(null);
    }
}
