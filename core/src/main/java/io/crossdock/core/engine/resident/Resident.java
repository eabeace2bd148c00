package io.crossdock.core.engine.resident;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.Subscription;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.ResidentIds;
import java.util.List;

/** A resident queue's definition, apart from its subscriptions. It is immutable, and small enough to be held by the million. */
public final class Resident implements SubscriptionIndex.Member {
    public final long id;
    public final String name;
    public final Profile profile;
    public final String user;

    /** The owner's client id, or its length if the name ends with it, as a session's does. */
    private final Object client;

    Resident(long id, String name, Profile profile, String user, String clientId) {
        this.id = id;
        this.name = name;
        this.profile = profile;
        this.user = user;
        client = name.endsWith(clientId) ? (Object) clientId.length() : clientId;
    }

    public long namespace() {
        return profile.key.namespace();
    }

    public Owner owner() {
        String clientId = client instanceof Integer length ? name.substring(name.length() - length) : (String) client;
        return new Owner(user, clientId, profile.key.protocol(), 0);
    }

    public QueueSpec spec(List<Subscription> subscriptions) {
        Profile.Key key = profile.key;
        QueueSpec.Kind kind = ResidentIds.isGenerated(id) ? QueueSpec.Kind.TEMPORARY : QueueSpec.Kind.SUBSCRIPTION;
        return new QueueSpec(name, kind, key.settings(), subscriptions, key.attribute(), key.scope());
    }

    @Override
    public Resident resident() {
        return this;
    }
}
