package org.apache.beam.sdk.fn.server;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.beam.model.pipeline.v1.Endpoints.ApiServiceDescriptor;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.BindableService;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.Server;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.netty.NettyServerBuilder;

/**
 * Takes the place of Beam's class of this name, which binds to every interface whatever --job-host says.
 * These ports have no authentication, and whoever reaches the job server can run any command.
 */
public class ServerFactory {
  private static final String LOOPBACK = "127.0.0.1";
  private final Supplier<Integer> port;

  private ServerFactory(Supplier<Integer> port) {
    this.port = port;
  }

  public static ServerFactory createDefault() {
    return new ServerFactory(() -> 0);
  }

  public static ServerFactory createWithPortSupplier(Supplier<Integer> port) {
    return new ServerFactory(port);
  }

  public Server allocateAddressAndCreate(List<BindableService> services, ApiServiceDescriptor.Builder address)
      throws IOException {
    Server server = serve(services, port.get());
    address.setUrl(LOOPBACK + ":" + server.getPort());
    return server;
  }

  public Server create(List<BindableService> services, ApiServiceDescriptor address) throws IOException {
    return serve(services, URI.create("//" + address.getUrl()).getPort());
  }

  private static Server serve(List<BindableService> services, int port) throws IOException {
    NettyServerBuilder builder =
        NettyServerBuilder.forAddress(new InetSocketAddress(LOOPBACK, port))
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .permitKeepAliveTime(1, TimeUnit.SECONDS)
            .intercept(GrpcContextHeaderAccessorProvider.interceptor());
    services.forEach(builder::addService);
    return builder.build().start();
  }
}
