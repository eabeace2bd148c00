package io.crossdock.core.broker.server;

import io.crossdock.api.Adapter;
import io.crossdock.api.Loop;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.core.broker.admin.FileSection;
import io.crossdock.core.broker.admin.ResourceSection;
import io.crossdock.core.broker.bridge.Bridges;
import io.crossdock.core.broker.config.Declarations;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.schema.SchemaKind;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.io.Closeable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** The adapters and listeners that serve clients from one {@link Node}. Starting and closing block. */
public final class ProtocolServers implements Closeable {
    private static final long STOP_STEP_MILLIS = 10_000;

    final Host host;
    private final List<Adapter> adapters = new CopyOnWriteArrayList<>();
    private final Loop first;
    private final Declarations declarations;

    ProtocolServers(Host host, Declarations declarations) {
        this.declarations = declarations;
        this.host = host;
        this.first = host.loops().get(0);
    }

    static List<Adapter> newAdapters() {
        return Plugins.INSTALLED.addTo(ServiceLoader.load(Adapter.class).stream()
                .map(ServiceLoader.Provider::get)
                .sorted(Comparator.comparing(Adapter::name))
                .toList());
    }

    public void startAdapters() {
        for (Adapter adapter : newAdapters()) {
            adapter.limitFormats(host.limits());
            Plugins.start(adapter, () -> Blocking.on(first, () -> adapter.start(host)));
            adapters.add(adapter);
        }
        resourceKinds(adapters).forEach(host.node.jobs::serve);
        host.setSections(sections(adapters));
        for (Section section : declarations.isFile() ? host.sections() : List.<Section>of()) {
            Blocking.on(first, () -> {
                Session system = host.system(Section.FILE_PROTOCOL);
                return Calls.attempt(() -> new FileSection(
                                        section, system, declarations.sections().getOrDefault(section.key(), Map.of()))
                                .apply())
                        .eventually(system::close);
            });
        }
    }

    private static Stream<ResourceKind> resourceKinds(List<Adapter> adapters) {
        Bridges bridges = new Bridges(adapters.stream()
                .flatMap(adapter -> adapter.connectors().stream())
                .toList());
        return Stream.concat(
                Stream.of(new SchemaKind(), bridges),
                adapters.stream().flatMap(adapter -> adapter.resourceKinds().stream()));
    }

    static List<Section> sections(List<Adapter> adapters) {
        return Stream.<Section>concat(
                        adapters.stream().flatMap(adapter -> adapter.sections().stream()),
                        resourceKinds(adapters).map(ResourceSection::new))
                .sorted(Comparator.comparingInt(Section::order))
                .toList();
    }

    /** On the first loop. See {@link Adapter#takeCharge}. */
    public Future<Void> takeCharge() {
        return Calls.map(adapters, adapter -> Calls.attempt(adapter::takeCharge))
                .compose(ready -> host.node.startJobs(host))
                .mapEmpty();
    }

    @Override
    public void close() {
        host.setServing(false);
        host.admission().close();
        Blocking.upTo(STOP_STEP_MILLIS, first, () -> host.listeners().close(first));
        Blocking.upTo(STOP_STEP_MILLIS, first, host.node::stopJobs);
        while (!adapters.isEmpty()) {
            Blocking.upTo(STOP_STEP_MILLIS, first, adapters.remove(adapters.size() - 1)::stop);
        }
    }
}
