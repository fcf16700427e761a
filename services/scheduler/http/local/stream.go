package local

import (
	"cmp"
	"context"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// NewStream serves the methods that take one request and stream their replies.
// The handler runs until it is done or ctx ends.
func (c conn) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	if err := c.permit(ctx, method); err != nil {
		return nil, err
	}
	return &clientEnd{ctx: ctx, conn: c, desc: desc, method: method, replies: make(chan proto.Message)}, nil
}

type clientEnd struct {
	ctx     context.Context
	conn    conn
	desc    *grpc.StreamDesc
	method  string
	request any
	replies chan proto.Message
	// end is set before replies is closed.
	end error
}

func (s *clientEnd) Context() context.Context     { return s.ctx }
func (s *clientEnd) Header() (metadata.MD, error) { return nil, nil }
func (s *clientEnd) Trailer() metadata.MD         { return nil }

func (s *clientEnd) SendMsg(request any) error {
	s.request = request
	return nil
}

func (s *clientEnd) CloseSend() error {
	go func() {
		defer close(s.replies)
		s.end = cmp.Or(s.desc.Handler(s.conn.handlers, serverEnd{s}), io.EOF)
	}()
	return nil
}

func (s *clientEnd) RecvMsg(into any) error {
	reply, open := <-s.replies
	if !open {
		return s.end
	}
	return hand(reply, into)
}

type serverEnd struct{ client *clientEnd }

func (s serverEnd) Context() context.Context     { return s.client.ctx }
func (s serverEnd) SetHeader(metadata.MD) error  { return nil }
func (s serverEnd) SendHeader(metadata.MD) error { return nil }
func (s serverEnd) SetTrailer(metadata.MD)       {}
func (s serverEnd) RecvMsg(into any) error       { return hand(s.client.request, into) }

func (s serverEnd) SendMsg(reply any) error {
	c := s.client
	if err := c.conn.permit(c.ctx, c.method); err != nil {
		return err
	}
	select {
	case c.replies <- proto.Clone(reply.(proto.Message)): // a handler may use its message again
		return nil
	case <-c.ctx.Done():
		return status.FromContextError(c.ctx.Err()).Err()
	}
}
