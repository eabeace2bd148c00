package io.crossdock.rest;

import io.crossdock.api.Adapter;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Section;
import io.crossdock.api.Setting;
import io.crossdock.rest.admin.AccountSection;
import io.crossdock.rest.admin.DestinationSection;
import io.crossdock.rest.codec.HeaderForm;
import io.crossdock.rest.config.RestSettings;
import io.crossdock.rest.delivery.TopicEvents;
import io.crossdock.rest.webhook.Webhooks;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.Stream;

/** Serves the REST API and the health checks on the broker's HTTP port. */
public final class RestAdapter implements Adapter {
    @Override
    public String name() {
        return RestSettings.NAME;
    }

    @Override
    public List<Setting<?>> settings() {
        return RestSettings.GROUP.all();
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
        if (host.settings().get(RestSettings.LEASE).isZero()) {
            return Future.failedFuture(Refusal.invalid(RestSettings.LEASE.key() + ": must be above zero"));
        }
        host.conversions().serve(HeaderForm.MAPPING);

        TopicEvents.startCounters(host);
        Routes routes = new Routes(host);
        host.serveHttp(routes::router);
        return Future.succeededFuture();
    }
}
