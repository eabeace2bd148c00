package io.crossdock.cluster.controller;

import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.ClusterSettings;

/**
 * Those of a node's settings that placement depends on. A node tells them when it joins, and at each admission.
 *
 * @param zone empty if it has none. All such nodes count as one zone.
 * @param replicas how many replicas it wants each shard to have
 * @param gateway whether it only serves clients, and follows the definitions without a vote
 */
public record NodeSettings(String zone, int replicas, boolean gateway) {
    public static final NodeSettings DEFAULT = of(Settings.NONE);

    public NodeSettings(String zone, int replicas) {
        this(zone, replicas, false);
    }

    public static NodeSettings of(Settings settings) {
        return new NodeSettings(
                settings.get(ClusterSettings.ZONE),
                settings.get(ClusterSettings.REPLICAS),
                settings.get(ClusterSettings.ROLE) == ClusterSettings.Role.GATEWAY);
    }
}
