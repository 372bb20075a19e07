// Usage: v03 URL BINDING REQUEST COMPLETED_TASK, with the official Go client for A2A 0.3.
package main

import (
	"context"
	"iter"
	"os"

	"clients/trial"

	"github.com/a2aproject/a2a-go/a2a"
	"github.com/a2aproject/a2a-go/a2aclient"
	"github.com/a2aproject/a2a-go/a2aclient/agentcard"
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
				message.Parts = append(message.Parts, a2a.TextPart{Text: text})
			}
			if picture {
				part := a2a.FilePart{File: a2a.FileBytes{FileMeta: a2a.FileMeta{MimeType: "image/png", Name: "a.png"}, Bytes: "iVBORw0KGgoAAAANSUhEUg=="}}
				message.Parts = append(message.Parts, part)
			}
			return follow(client.SendStreamingMessage(ctx, &a2a.MessageSendParams{Message: message}), hear)
		},
		Resubscribe: func(id string, hear trial.Listener) error {
			return follow(client.ResubscribeToTask(ctx, &a2a.TaskIDParams{ID: a2a.TaskID(id)}), hear)
		},
		Get: func(id string) error {
			_, err := client.GetTask(ctx, &a2a.TaskQueryParams{ID: a2a.TaskID(id)})
			return err
		},
		Cancel: func(id string) error {
			_, err := client.CancelTask(ctx, &a2a.TaskIDParams{ID: a2a.TaskID(id)})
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
