/** One period of a node serving, which joins the link, forwarding and ownership to the broker. */
@NullMarked
package io.crossdock.cluster.incarnation;

import org.jspecify.annotations.NullMarked;
