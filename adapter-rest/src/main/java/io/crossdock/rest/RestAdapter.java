package io.crossdock.rest;

import io.crossdock.api.Adapter;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Section;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Serves the REST API and the health checks on the broker's HTTP port. */
public final class RestAdapter implements Adapter {
    static final String NAME = "rest";

    private static final SettingGroup GROUP = new SettingGroup();

    static final Setting<Duration> LEASE =
            GROUP.duration("rest.lease", "30s", "The time to settle a received message, unless the request names one.");
    static final Setting<Duration> KEEP_ALIVE =
            GROUP.duration("rest.keepAlive", "15s", "The time between comments on an event stream; 0 sends none.");
    static final Setting<Duration> BODY_TIMEOUT =
            GROUP.duration("rest.bodyTimeout", "30s", "How long a request body may stall; 0 means for ever.");
    static final Setting<Duration> REPLY_RETENTION = GROUP.duration(
            "rest.replyRetention",
            "7d",
            "How long a reply=async request and its reply are kept; 0 means until deleted.");
    static final Setting<Long> BODY_MEMORY = GROUP.size(
            "rest.bodyMemory",
            "0",
            "Memory for the bodies of all requests in progress; past it they get 429. With 0 they wait for limits.inputMemory instead.");

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public List<Setting<?>> settings() {
        return GROUP.all();
    }

    @Override
    public List<Section> sections() {
        return Stream.<Section>concat(Stream.of(DestinationSection.values()), Stream.of(AccountSection.values()))
                .toList();
    }

    @Override
    public List<ResourceKind> resourceKinds() {
        return List.of(new Webhooks());
    }

    @Override
    public Future<Void> start(AdapterHost host) {
        if (host.settings().get(LEASE).isZero()) {
            return Future.failedFuture(Refusal.invalid(LEASE.key() + ": must be above zero"));
        }
        host.conversions().serve(HeaderForm.MAPPING);

        TopicEvents.startCounters(host);
        Routes routes = new Routes(host);
        host.serveHttp(routes::router);
        return Future.succeededFuture();
    }
}
