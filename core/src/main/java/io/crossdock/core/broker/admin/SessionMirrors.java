package io.crossdock.core.broker.admin;

import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.api.log.Mirrors;
import io.crossdock.core.broker.bridge.Bridges;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks a session's rights on mirrors, and passes its requests to their bridges. */
public record SessionMirrors(SessionResources resources) implements Mirrors {
    @Override
    public Future<Void> promote(String name, boolean force) {
        ClientSession session = resources.session();
        return Calls.attempt(() -> {
            session.rights().checkAdmin();
            LogDefinition log = catalog().requireLog(name);
            String bridge = Bridges.mirrorOf(catalog().resources(), name);
            if (!log.spec().isMirror() && bridge == null) {
                throw Refusal.conflict("the log " + Text.quote(name) + " is no mirror");
            }
            Future<Void> finished = log.spec().isMirror() ? finish(bridge) : Futures.done();
            Future<Void> promoted = (force ? finished.otherwiseEmpty() : finished)
                    .compose(copied -> resources.asBroker(Bridges.KIND, system -> makeWritable(system, name)))
                    .compose(writable -> bridge == null ? Futures.done() : resources.delete(Bridges.KIND, bridge));
            return session.audited("mirror-promoted", force ? name + ", by force" : name, promoted);
        });
    }

    private Future<Void> finish(@Nullable String bridge) {
        return (bridge == null
                        ? Future.<Void>failedFuture(Refusal.conflict("its bridge has been deleted"))
                        : ask(bridge, FINISH))
                .recover(failure -> Future.failedFuture(Refusal.conflict("the mirror is not known to be complete: "
                        + failure.getMessage() + ". With force it is promoted as it is.")));
    }

    /** Its source is forgotten, so that nothing can resume the copy after records that were written here. */
    private Future<?> makeWritable(Session system, String name) {
        LogDefinition log = catalog().requireLog(name);
        LogSpec promoted = log.stated().with(LogSettings.MIRROR, LogSettings.Mirror.PROMOTED);
        return resources
                .definitions()
                .defineLog(system.loop(), log.owner(), promoted, true)
                .compose(defined -> system.state().write(List.of(StateChange.clear(SOURCE_PREFIX + name))));
    }

    @Override
    public Future<Void> refresh(String log, String group) {
        return Calls.attempt(() -> {
            resources.session().rights().check(Action.RECEIVE, new Address.Log(log));
            String bridge = Bridges.mirrorOf(catalog().resources(), log);
            return bridge == null
                    ? Futures.done()
                    : Futures.unless(Reason.UNAVAILABLE, ask(bridge, REFRESH + group), Futures::done);
        });
    }

    private Future<Void> ask(String bridge, String request) {
        return resources.jobs().ask(resources.session().loop(), Bridges.KIND, bridge, request);
    }

    private Catalog catalog() {
        return resources.definitions().catalog();
    }
}
