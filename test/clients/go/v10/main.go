// Usage: v10 URL BINDING REQUEST COMPLETED_TASK, with the official Go client for A2A 1.0.
package main

import (
	"context"
	"iter"
	"os"

	"clients/trial"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
)

func follow(events iter.Seq2[a2a.Event, error], hear trial.Listener) error {
	for event, err := range events {
		if err != nil {
			return err
		}
		state := ""
		if update, ok := event.(*a2a.TaskStatusUpdateEvent); ok {
			state = string(update.Status.State)
		}
		hear(string(event.TaskInfo().TaskID), state)
	}
	return nil
}

func main() {
	ctx := context.Background()
	card, err := agentcard.DefaultResolver.Resolve(ctx, os.Args[1])
	trial.Must(err)
	config := a2aclient.Config{PreferredTransports: []a2a.TransportProtocol{a2a.TransportProtocol(os.Args[2])}}
	client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithConfig(config))
	trial.Must(err)

	trial.Client{
		Send: func(id, text string, picture bool, hear trial.Listener) error {
			message := a2a.NewMessage(a2a.MessageRoleUser)
			message.TaskID = a2a.TaskID(id)
			if text != "" {
				message.Parts = append(message.Parts, a2a.NewTextPart(text))
			}
			if picture {
				part := a2a.NewRawPart([]byte("\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"))
				part.MediaType, part.Filename = "image/png", "a.png"
				message.Parts = append(message.Parts, part)
			}
			return follow(client.SendStreamingMessage(ctx, &a2a.SendMessageRequest{Message: message}), hear)
		},
		Resubscribe: func(id string, hear trial.Listener) error {
			return follow(client.SubscribeToTask(ctx, &a2a.SubscribeToTaskRequest{ID: a2a.TaskID(id)}), hear)
		},
		Get: func(id string) error {
			_, err := client.GetTask(ctx, &a2a.GetTaskRequest{ID: a2a.TaskID(id)})
			return err
		},
		Cancel: func(id string) error {
			_, err := client.CancelTask(ctx, &a2a.CancelTaskRequest{ID: a2a.TaskID(id)})
			return err
		},
		Codes: map[error]int{
			a2a.ErrTaskNotFound:           -32001,
			a2a.ErrTaskNotCancelable:      -32002,
			a2a.ErrUnsupportedOperation:   -32004,
			a2a.ErrUnsupportedContentType: -32005,
			a2a.ErrInvalidParams:          -32602,
		},
	}.Run(os.Args[3], os.Args[4])
}
