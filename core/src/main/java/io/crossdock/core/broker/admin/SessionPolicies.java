package io.crossdock.core.broker.admin;

import io.crossdock.api.Address;
import io.crossdock.api.LogSettings;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.Policies;
import io.crossdock.api.admin.PolicySpec;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.StoredPolicy;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks a session's right to policies, and passes its requests on. */
public record SessionPolicies(Definitions definitions, Routing routing, ClientSession session) implements Policies {
    @Override
    public Future<Boolean> define(PolicySpec spec) {
        return Calls.attempt(() -> {
            checkMayChange(spec.operator());
            Settings.parse(spec.queues().values(), QueueSettings.all());
            Settings.parse(spec.streams().values(), LogSettings.all());
            return store("policy-defined", spec.name(), spec.operator(), StoredPolicy.write(spec));
        });
    }

    @Override
    public Future<Void> delete(String name, boolean operator) {
        return Calls.attempt(() -> {
            checkMayChange(operator);
            if (list(operator).stream().noneMatch(policy -> policy.name().equals(name))) {
                throw Refusal.notFound("there is no policy " + Text.quote(name));
            }
            return store("policy-deleted", name, operator, null).mapEmpty();
        });
    }

    /** An operator's policy binds a namespace's administrator, as a quota does. */
    private void checkMayChange(boolean operator) {
        if (operator) {
            session.rights().checkBrokerAdmin();
        }
        session.rights().checkAdmin();
    }

    private Future<Boolean> store(String event, String name, boolean operator, @Nullable Settings stored) {
        return session.audited(
                        event,
                        name,
                        definitions.defineResource(session.loop(), StoredPolicy.kind(operator), name, stored, true))
                .compose(isNew -> routing.catchUp(session.loop()).map(isNew));
    }

    @Override
    public List<PolicySpec> list(boolean operator) {
        session.rights().checkMonitor();
        return definitions.catalog().rules().policies(operator);
    }

    @Override
    public List<PolicySpec> actingOn(Address address) {
        Catalog catalog = definitions.catalog();
        QueueDefinition queue = address instanceof Address.Queue ? catalog.queue(address.name()) : null;
        if (!session.rights().sees(address) || catalog.loan(address) != null) {
            return List.of();
        }
        return queue != null
                ? catalog.rules().actingOn(queue.spec())
                : catalog.rules()
                        .actingOn(
                                address instanceof Address.Log ? PolicySpec.Target.STREAM : PolicySpec.Target.EXCHANGE,
                                address.name());
    }
}
